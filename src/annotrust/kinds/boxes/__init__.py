"""Bounding boxes on images."""
