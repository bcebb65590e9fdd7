import json
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import annotrust
from annotrust import InputError, SettingError, simulate
from tests.kinds.boxes_case import COLUMNS
from tests.support import shared

HEAD = "item,annotator,x,y,width,height,label\n"
CAT = [("a", "ann", 20, 10, 40, 30, "cat")]
VOC = "<annotation><object><name>cat</name>{}</object></annotation>"
CVAT = '<annotations><image name="a">{}</image></annotations>'


def rows_of(table):
    place = table[COLUMNS[:4]].astype(float).fillna(-1).round(6).to_numpy().tolist()
    names = table[["item", "annotator", "label"]].fillna("").astype(str).to_numpy().tolist()
    return sorted((i, who, *own, label) for (i, who, label), own in zip(names, place, strict=True))


def read(folder, files, **options):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text if isinstance(text, str) else json.dumps(text))
    return annotrust.read(folder, answer="boxes", **options)


def coco(*boxes, **image):
    return {
        "images": [{"id": 1, "file_name": "a", **image}],
        "annotations": [{"image_id": 1, "category_id": 3, **box} for box in boxes],
        "categories": [{"id": 3, "name": "cat"}],
    }


def label_studio(*values):
    size = {"original_width": 200, "original_height": 100}
    result = [{"from_name": name, "value": value, **size} for name, value in values]
    return [{"id": "a", "data": {}, "annotations": [{"completed_by": "ann", "result": result}]}]


PERCENTS = {"x": 10, "y": 10, "width": 20, "height": 30}


@pytest.mark.parametrize(
    "name", ["coco-rater.json", "coco-files/", "label-studio.json", "cvat/", "voc/", "yolo/"]
)
def test_a_tools_sample(name, tmp_path):
    folder = shared("formats/more/evals-and-boxes")
    expected = json.loads((folder / "expected.json").read_text())["samples"][name]["annotations"]
    source = folder / name
    packed = shutil.make_archive(tmp_path / "all", "zip", source) if source.is_dir() else source

    for path in (source, packed):
        data = annotrust.read(path, answer="boxes")
        assert rows_of(data.to_frame()) == rows_of(pd.DataFrame(expected))


@pytest.mark.parametrize(
    "files",
    [
        {"t.csv": HEAD + "a,ann,20,10,40,30,cat"},
        {"t.csv": HEAD + "a,ann,60,40,-40,-30,cat\na,ann,5,5,0,0,cat"},
        {"t.csv": "Item;Worker;X;Y;W;H;Class\na;ann;20,0;10,0;40;30;cat"},
        {"t.csv": "image,rater,width,height,class,x1,y1,x2,y2\na,ann,200,99,cat,20,10,60,40"},
        {"t.csv": "image,rater,x_center,y_center,width,height,species\na,ann,40,25,40,30,cat"},
        {"t.csv": 'item,annotator,label\na,ann,"cat 20,10,40,30"'},
        {"ann.json": coco({"bbox": [20, 10, 40, 30]}, {"bbox": [1, 1, 9, 9], "iscrowd": 1})},
        {"t.json": coco({"bbox": [20, 10, 40, 30]}, annotator="ann")},
        {"t.json": label_studio(("l", PERCENTS | {"rectanglelabels": ["cat"]}))},
        {"t.json": label_studio(("box", PERCENTS), ("l", PERCENTS | {"labels": ["cat"]}))},
        {
            "ann.xml": CVAT.format(
                '<box label="cat" xtl="25" ytl="5" xbr="55" ybr="45" rotation="90"/>'
            )
        },
    ],
)
def test_one_box_however_it_is_written(files, tmp_path):
    assert rows_of(read(tmp_path, files).to_frame()) == CAT


def test_without_classes_every_box_is_an_object(tmp_path):
    data = read(tmp_path, {"t.csv": "item,annotator,x,y,width,height\na,ann,1,2,3,4\na,bob,,,,"})

    assert rows_of(data.to_frame()) == [
        ("a", "ann", 1, 2, 3, 4, "object"),
        ("a", "bob", *[-1] * 4, ""),
    ]


def test_an_archive_per_annotator_may_have_the_same_names_inside(tmp_path):
    box = '<box label="cat" xtl="20" ytl="10" xbr="60" ybr="40"/>'
    read(tmp_path / "job", {"annotations.xml": CVAT.format(box)})
    archives = [shutil.make_archive(tmp_path / who, "zip", tmp_path / "job") for who in "ab"]

    assert list(annotrust.read(archives, answer="boxes").annotators) == ["a", "b"]


@pytest.mark.parametrize(
    "layout", ["{}/annotations/instances_default.json", "{}/train.json", "week1/{}.json"]
)
def test_cocos_annotator_is_the_file_or_its_folder(layout, tmp_path):
    files = {layout.format(who): coco({"bbox": [1, 2, 3, 4]}) for who in ("ann", "bob")}

    assert list(read(tmp_path, files).annotators) == ["ann", "bob"]


def test_cocos_files_of_a_class_each_are_layers_of_their_folders_annotator(tmp_path):
    for (k, who), label in product(enumerate(["ann", "bob"]), ["cat", "dog"]):
        box = {"image_id": 1, "category_id": 1, "bbox": [k + 50 * (label == "dog"), 5, 20, 20]}
        images, classes = [{"id": 1, "file_name": "a.jpg"}], [{"id": 1, "name": label}]
        (path := tmp_path / who / f"{label}.json").parent.mkdir(exist_ok=True)
        path.write_text(json.dumps({"images": images, "annotations": [box], "categories": classes}))

    data = annotrust.read(tmp_path, item_ids="shared")

    assert (list(data.annotators), len(data)) == (["ann", "bob"], 4)


def test_a_batch_in_another_unit_is_refused(tmp_path):
    rows, project = simulate.boxes(n_items=9).annotations, annotrust.Project(tmp_path)
    project.aggregate(rows, answer="boxes")
    rows[COLUMNS[:4]] /= 640

    with pytest.raises(InputError, match="in fractions"):
        project.add(rows.assign(item="new " + rows["item"]))


def test_vocs_files_are_joined_by_their_names_whatever_they_say_inside(tmp_path):
    names = {"ann": "a.jpg", "bob": "a", "cy": "copy.jpg"}
    files = {
        f"{w}/a.xml": f"<annotation><filename>{n}</filename></annotation>" for w, n in names.items()
    }

    assert list(read(tmp_path, files).items) == ["a.jpg"]


def test_yolos_splits_may_number_their_images_alike_and_list_them(tmp_path):
    names = "train/1", "val/1", "val/train"
    files = {f"ann/{name}.txt": f"0 0.{2 + 3 * k} 0.5 0.2 0.4" for k, name in enumerate(names)}

    data = read(tmp_path, files | {"ann/val.txt": "val/1.jpg"})

    assert ({*data.annotators}, {*data.items}) == ({"ann"}, {"train/1", "val/1", "train"})


def test_yolos_classes_may_be_listed_beside_the_folder_that_is_named(tmp_path):
    read(tmp_path, {"ann/a.txt": "1 .5 .5 .2 .4", "classes.txt": "cat\ndog"})

    assert list(annotrust.read(tmp_path / "ann", answer="boxes").classes) == ["dog"]


def test_yolos_classes_may_be_in_yaml_and_its_files_in_splits(tmp_path):
    files = {"ann/labels/train/a.txt": "1 .5 .5 .2 .4", "bob/labels/val/a.txt": "0 0.5 0.5 0.2 0.4"}
    files |= {"ann/data.yaml": "names:\n  0: yes\n  1: no", "bob/data.yaml": "names: [no, yes]"}

    rows = rows_of(read(tmp_path, files).to_frame())

    assert rows == [("a", who, 0.4, 0.3, 0.2, 0.4, "no") for who in ("ann", "bob")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"t.csv": HEAD + "a,ann,1,2,3,4,cat\na,bob,1,2,,4,cat"}, "t.csv, row 3: .*four numbers"),
        ({"t.csv": HEAD + "a,ann,1,2,3,4,cat\na,bob,1,2,3,4,"}, "t.csv, row 3: .*a class"),
        ({"t.csv": HEAD + "a,ann,1,2,3,4,cat\na,bob,1,2,wide,4,cat"}, "row 3: 'width' is 'wide'"),
        (
            {"t.csv": HEAD + "a,ann,10,20,30,40,cat\na,bob,.1,.2,.3,.4,cat"},
            "bob on item a are in fr",
        ),
        (
            {"t.csv": HEAD + "".join(f"a,ann,{x},2,3,4,cat\n" for x in range(2001))},
            "over 2,000 boxes",
        ),
        ({"t.csv": 'item,annotator,label\na,b,"cat 1,1,2,2, dog 5,5,9,9"'}, "not a list of boxes"),
        ({"t.json": coco({"segmentation": [[1, 2, 3, 4, 5, 6]]})}, "'polygon'"),
        ({"t.json": coco({"segmentation": {"counts": "x"}})}, "'mask'"),
        ({"t.json": coco({"bbox": [1, 2, 3]})}, "t.json.*not as coco"),
        (
            {f"{w}.json": coco({"bbox": [1, 2, 3, 4]}, width=w, height=9) for w in (8, 9)},
            "size of 'a'",
        ),
        (
            {"t.json": label_studio(("l", {"points": [[1, 2]], "polygonlabels": ["cat"]}))},
            "'polygon'",
        ),
        ({"t.json": label_studio(("l", {"rle": [1], "brushlabels": ["cat"]}))}, "'mask'"),
        (
            {"ann.xml": CVAT.format('<polygon label="cat" points="1,2;3,4"/>')},
            "ann.xml: .*'polygon'",
        ),
        ({"ann/a.xml": VOC.format("<bndbox><xmin>1</xmin></bndbox>")}, "a.xml: 'ymin' is missing"),
        ({"ann/a.xml": VOC[:30]}, "a.xml: .*line 1"),
        ({"ann/a.txt": "0 0.1 0.1 0.2 0.1 0.3 0.3"}, "a.txt, line 1: .*'polygon'"),
        ({"ann/a.txt": "1 0.5 0.5 0.1 0.1", "classes.txt": "cat"}, "class 1 is not in the list"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(files, message, tmp_path):
    with pytest.raises(InputError, match=message):
        annotrust.aggregate(read(tmp_path, files))


def test_boxes_are_not_taken_for_classes():
    with pytest.raises(InputError, match="--answer boxes"):
        annotrust.aggregate(simulate.boxes(n_items=30).annotations)


def test_gold_in_another_unit_is_refused(tmp_path):
    with pytest.raises(InputError, match="not in pixels"):
        read(tmp_path, {"t.csv": HEAD + "a,ann,20,10,40,30,cat"}, gold={"a": "cat .1,.1,.2,.3"})


def test_the_coco_export_is_read_back_as_the_final_boxes(tmp_path):
    crowd = simulate.boxes(n_items=20)
    result = annotrust.aggregate(crowd.annotations, items=crowd.items, answer="boxes")

    result.write(tmp_path, export="coco")

    again = annotrust.read(tmp_path / "coco.json")
    assert rows_of(again.to_frame().dropna()) == rows_of(
        result.boxes.round(2).assign(annotator="coco")
    )
    assert np.all(again.stated_sizes == [640, 480])


def test_an_export_of_fractions_takes_the_sizes_from_the_pictures(tmp_path):
    files = {f"{who}/a.txt": "0 0.2 0.25 0.2 0.3" for who in ("ann", "bob")}
    with pytest.raises(SettingError, match="size of the image a"):
        annotrust.aggregate(read(tmp_path / "in", files)).write(tmp_path / "out", export="coco")
    Image.new("RGB", (200, 100)).save(tmp_path / "in/a.png")

    result = annotrust.aggregate(read(tmp_path / "in", files))
    result.write(tmp_path / "out", export=["coco", "label-studio"])

    file = json.loads((tmp_path / "out/coco.json").read_text())
    assert file["images"] == [{"id": 1, "file_name": "a.png", "width": 200, "height": 100}]
    assert file["annotations"][0]["bbox"] == [20, 10, 40, 30]
    (task,) = json.loads((tmp_path / "out/label_studio_tasks.json").read_text())
    assert PERCENTS.items() <= task["predictions"][0]["result"][0]["value"].items()


@pytest.mark.parametrize(("one", "other"), [("a", "a.jpg"), ("a.jpg", "a")])
def test_a_picture_is_the_same_with_its_ending_and_without(one, other, tmp_path):
    def drawn(item, who):
        return pd.DataFrame([(item, who, *CAT[0][2:])], columns=HEAD.strip().split(","))

    project = annotrust.Project(tmp_path)
    project.aggregate(drawn(one, "ann"), answer="boxes")
    added = project.add(drawn(other, "bob"), gold=drawn(other, "").drop(columns="annotator"))
    at_once = annotrust.read([drawn(one, "ann"), drawn(other, "bob")], answer="boxes")
    two = annotrust.read([drawn("a.png", "ann"), drawn("a.jpg", "bob")], answer="boxes")

    assert ([*added.items.index], added.summary["n_gold"]) == ([one], 1)
    assert ([*at_once.items], two.n_items) == (["a.jpg"], 2)


@pytest.mark.parametrize(
    ("done", "n_seen"),
    [(range(30), 30), (range(20, 50), 30), (range(0, 50, 2), 50), (range(49), 50)],
    ids=["stopped", "began late", "overlooks half", "overlooked the last"],
)
def test_a_long_run_of_empty_images_at_an_end_is_work_not_done(done, n_seen, tmp_path):
    images = [{"id": k, "file_name": f"{k}.jpg"} for k in range(50)]
    files = {
        f"{who}.json": coco(*({"image_id": k, "bbox": [k, 1, 9, 9]} for k in own))
        | {"images": images}
        for who, own in (("ann", range(50)), ("bob", done))
    }

    assert read(tmp_path, files).n_readings.tolist() == [50, n_seen]
    files["ann.json"] = files["bob.json"]
    assert read(tmp_path, files).n_readings.tolist() == [n_seen, n_seen]


@pytest.mark.parametrize(
    ("name", "text"),
    [("bob/all.json", coco({"bbox": [1, 1, 9, 9]})), ("bob.csv", HEAD + "a,bob,1,1,9,9,cat")],
)
@pytest.mark.parametrize(
    "own",
    [
        {"ann/a.txt": "0 0.5 0.5 0.2 0.2"},
        {"ann.xml": CVAT.format('<box label="cat" xtl="1" ytl="1" xbr="9" ybr="9"/>')},
    ],
    ids=["yolo", "cvat"],
)
def test_boxes_in_another_format_are_not_passed_over(own, name, text, tmp_path):
    alone = read(tmp_path, own | {"notes.json": {"year": 2020}})

    assert any("Did not read 'notes.json'" in warning for warning in alone.warnings)
    with pytest.raises(InputError, match=f"{name[-7:]}' beside files of the format"):
        read(tmp_path, {name: text})
    with pytest.raises(InputError, match="a table beside"):
        annotrust.read([tmp_path / min(own), alone.to_frame()], answer="boxes")
    assert len(read(tmp_path, {}, format=alone.source.format)) == 1
