"""What programs can rely on: a list of words for each module, call, object, command and output.

`surface.txt` holds what the docs have shown. At a release, add what is new to it with:
python -m tests.api.surface
"""

import inspect
import json
import pkgutil
import textwrap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, get_args, get_origin

import typer

import annotrust
from annotrust import datasets, methods, simulate
from annotrust.cli.app import app
from annotrust.registry import KINDS
from tests.api import stored_cases
from tests.kinds import cases

RELEASED = Path(__file__).with_name("surface.txt")
HEADING = """\
# The public surface of every release so far. Words are added, by `python -m tests.api.surface`,
# and never removed. In a call, `1:name` can be the first positional argument, `name=` has a
# default, and a plain `name` is a required keyword.
"""
MODULES = """annotrust annotrust.datasets annotrust.methods annotrust.report annotrust.simulate
    annotrust.compat.crowdkit annotrust.compat.crowdkit.aggregation
    annotrust.compat.crowdkit.metrics annotrust.compat.crowdkit.metrics.data
    annotrust.compat.crowdkit.metrics.workers annotrust.compat.crowdkit.postprocessing"""
# Outside the public modules, only what the docs have shown is public.
SHOWN = """annotrust.core.arrays.normalize annotrust.methods.confusion.ConfusionMethod
    annotrust.methods.confusion.ConfusionMethod.tables annotrust.methods.confusion.Counts
    annotrust.methods.confusion.Tables annotrust.methods.BiasedWorker.confusion_posterior"""
SHOWN_OF_FIT = {"evidence", "history"}
SHOWN_OF_METHOD = {"name", "citation", "needs", "probabilistic", "takes_prior"}
SHOWN_DETAILS = {"pseudo_counts", "error_correlation", "damping"}
SHOWN_ATTRIBUTES = """accuracy annotations annotator annotators annotators_by annotators_by_class
    class_table classes coefficients confusion confusions credit data expected_accuracy explain fit
    gold item item_fields items kept label lead_probability level metadata method model
    n_annotators n_classes n_items n_spared name notes pairs predict probabilities removed save
    settings skipped source spans summary to_frame to_training_set topics warnings
    win_probability write"""
RETURNED = {"Annotations", "Crowd", "Dataset", "Model", "Result"}
"""Classes that callers are given, and do not make."""


def arguments(function):
    words = []
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters, 1):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            words.append("*" if parameter.kind is parameter.VAR_POSITIONAL else "**")
        else:
            place = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{position}:"
            words.append(place + parameter.name + "=" * (parameter.default is not parameter.empty))
    return words


def public(thing):
    """Only crowd-kit's interface and the simulated annotators are public as a whole."""
    is_whole = any(part in getattr(thing, "__module__", "") for part in ("compat", "simulate.ann"))
    return [
        name
        for name in dir(thing)
        if name[0] != "_" and (is_whole or name in SHOWN_ATTRIBUTES.split())
    ]


def calls_of(name, thing):
    """The arguments of a function, or of a class and its methods."""
    if inspect.isfunction(thing):
        yield f"call {name}", arguments(thing)
    elif inspect.isclass(thing) and issubclass(thing, Exception):
        yield f"bases of {name}", [base.__name__ for base in thing.__mro__[1:-3]]
    elif inspect.isclass(thing):
        if not thing.__name__.endswith(tuple(RETURNED)):
            yield f"call {name}", arguments(thing)
        if not issubclass(thing, methods.Method):
            yield from methods_of(name, thing)


def methods_of(name, kind):
    for attribute in public(kind):
        if inspect.isroutine(member := getattr(kind, attribute)) and callable(member):
            yield f"call {name}.{attribute}", arguments(member)


def code():
    described = set()
    for module in MODULES.split():
        names = pkgutil.resolve_name(module).__all__
        yield f"names in {module}", names
        for name in names:
            if id(thing := getattr(pkgutil.resolve_name(module), name)) not in described:
                described.add(id(thing))
                yield from calls_of(f"{module}.{name}", thing)
    for name in SHOWN.split():
        yield f"call {name}", arguments(pkgutil.resolve_name(name))
    yield "names of methods", list(methods.REGISTRY)
    yield "attributes of a method", sorted(SHOWN_OF_METHOD & {*dir(methods.Auto())})
    for name, method in methods.REGISTRY.items():
        for option, parameter in inspect.signature(method).parameters.items():
            if get_origin(parameter.annotation) is Literal:
                yield f"choices of {option} in {name}", get_args(parameter.annotation)


def commands(command=None, name="annotrust"):
    command = command or typer.main.get_command(app)
    words, position = [], 0
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            flags = [f"{(position := position + 1)}:{parameter.name}"]
        else:
            flags = [*parameter.opts, *parameter.secondary_opts]
        words += [flag + "=" * (not parameter.required) for flag in flags]
    yield f"call $ {name}", words
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def columns(table):
    return [name for name in (*table.index.names, *table.columns) if name is not None]


def written(write, **options):
    with TemporaryDirectory() as folder:
        write(folder, **options)
        for path in sorted(Path(folder).iterdir()):
            yield path.name, path.read_bytes()


def outputs():
    crowd = simulate.crowd("text", 4, n_items=60)
    given = crowd.annotations
    result = annotrust.aggregate(given, items=crowd.items, gold=crowd.gold[:20])
    split, agreement = annotrust.denoise(result), annotrust.agreement(given)
    dataset = datasets.Dataset(name="", credit="", gold=Path())
    for thing in (result, result.data, result.model, split, agreement, crowd, dataset):
        yield f"attributes of {type(thing).__name__}", public(thing)
    yield from methods_of("Denoised", type(split))
    yield from methods_of("Agreement", type(agreement))
    yield "attributes of result.fit", sorted(SHOWN_OF_FIT & {*dir(result.fit)})

    yield "keys of summary", list(result.summary)
    yield "keys of summary.agreement", list(result.summary["agreement"])
    yield "keys of summary.details", sorted(SHOWN_DETAILS & {*result.summary["details"]})
    scores = annotrust.evaluate(result, crowd.gold)
    yield "rows of evaluate", list(scores.index)
    yield "rows of agreement.coefficients", list(agreement.coefficients.index)
    biased = annotrust.aggregate(given, method="biased-worker")
    tables = {
        "result.items": result.items,
        "result.annotators": result.annotators,
        "result.annotations": result.annotations,
        "result.confusions": result.confusions,
        "result.explain": result.explain("t1"),
        "confusion_posterior": biased.model.method.confusion_posterior(biased),
        "denoise.kept": split.kept,
        "denoise.removed": split.removed,
        "agreement.coefficients": agreement.coefficients,
        "agreement.pairs": agreement.pairs(),
        "route": annotrust.route(result, budget=1),
        "evaluate": scores,
        "compare": annotrust.compare(given, gold=crowd.gold, methods=["majority", "ibcc"]),
        "datasets.available": datasets.available(),
    }
    for name, table in tables.items():
        yield f"columns of {name}", columns(table)

    for name, files in {
        "result.write": dict(written(result.write, export=["label-studio", "mace"])),
        "denoise.write": dict(written(split.write)),
        "crowd.write": dict(written(crowd.write)),
    }.items():
        yield f"files of {name}", list(files)
        for file, content in files.items():
            if file.endswith(".csv"):
                header = content.decode("utf-8-sig").splitlines()[0]
                yield f"columns of {file} from {name}", header.split(",")
            elif file == "summary.json":
                yield f"keys of {file}", list(json.loads(content))
    yield "names of data sets", list(datasets.available().index)

    usual = {*columns(biased.items), *columns(biased.annotators)}
    for name in methods.REGISTRY:
        fitted = stored_cases.fit(name)
        own = [c for c in (*fitted.items, *fitted.annotators) if c not in usual]
        if own:
            yield f"columns added by {name}", own


def other_kinds():
    for answer in (answer for answer in KINDS if answer != "choice"):
        result = cases.run(answer)
        yield f"attributes of {type(result).__name__}", public(result)
        yield f"names of methods for {answer}", list(KINDS[answer].methods)
        yield f"keys of summary for {answer}", list(result.summary)
        yield f"columns of review for {answer}", columns(annotrust.review(result))
        for name, method in KINDS[answer].methods.items():
            yield f"call {name} for {answer}", arguments(method)
        files = dict(written(result.write))
        yield f"files of result.write for {answer}", list(files)
        for file in (file for file in files if file.endswith(".csv")):
            header = files[file].decode("utf-8-sig").splitlines()[0]
            yield f"columns of {file} for {answer}", header.split(",")


def current():
    parts = *code(), *commands(), *outputs(), *other_kinds()
    return {subject: list(words) for subject, words in parts}


def released():
    """A line is `subject: words`, and goes on over indented lines."""
    lines = RELEASED.read_text("utf-8").replace("\n    ", " ").splitlines()
    entries = (line.split(":", 1) for line in lines if not line.startswith("#"))
    return {subject: words.split() for subject, words in entries}


def breaks(before, now):
    """A sentence for each thing in `before` that a program can no longer do `now`."""
    for subject, words in before.items():
        if subject not in now:
            yield f"{subject}: gone"
            continue
        # An argument may gain a position or a default, and may lose neither.
        forms = {form for word in now[subject] for form in (word, word.split(":")[-1])}
        forms |= {form.removesuffix("=") for form in forms}
        yield from (f"{subject}: {word} is gone" for word in words if word not in forms)
        if subject.startswith("call "):
            known = {"*", "**", *(word.split(":")[-1].removesuffix("=") for word in words)}
            required = (word.split(":")[-1] for word in now[subject] if not word.endswith("="))
            yield from (f"{subject}: {w} is new and required" for w in required if w not in known)


if __name__ == "__main__":
    surface = released()
    for subject, words in current().items():
        surface[subject] = list(dict.fromkeys([*surface.get(subject, []), *words]))
    wrap = textwrap.TextWrapper(100, subsequent_indent="    ", break_on_hyphens=False)
    lines = (wrap.fill(" ".join([f"{subject}:", *words])) for subject, words in surface.items())
    RELEASED.write_text(HEADING + "\n".join(lines) + "\n", "utf-8")
