"""The experiments of Li et al. (2019). Run `make paper`."""
