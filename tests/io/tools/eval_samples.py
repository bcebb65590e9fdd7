"""Small files as the evaluation tools write them."""

import io
import json
import sys

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

CAPITALS = {1: ("Capital of France?", "Paris"), 2: ("Capital of Peru?", "Lima")}


def sample(number, scores, output=None, epoch=1, **others):
    question, target = CAPITALS[number]
    return {
        "id": number,
        "epoch": epoch,
        "input": question,
        "target": target,
        "output": {"choices": [{"message": {"content": output or target}}]},
        "scores": {k: v if isinstance(v, dict) else {"value": v} for k, v in scores.items()},
        **others,
    }


def inspect_log(model="alpha", samples=None, scorers=None, solver="generate", **others):
    scorers = scorers or [("match", {}), ("model_graded_qa", {"model": "judge"})]
    graded = {"value": "C", "explanation": "It is."}
    usual = [sample(n, {"match": "CI"[n - 1], "model_graded_qa": graded}) for n in CAPITALS]
    specs = [{"name": name, "options": options} for name, options in scorers]
    return {
        "version": 2,
        "eval": {"task": "capitals", "model": model, "scorers": specs, **others},
        "plan": {"steps": [{"solver": solver}]},
        "samples": samples or usual,
    }


def eval_archive(log, compression=zipfile.ZIP_ZSTANDARD, finished=True):
    header = json.dumps({key: value for key, value in log.items() if key != "samples"})
    with zipfile.ZipFile(data := io.BytesIO(), "w", compression) as archive:
        for name in ["_journal/start.json", *["header.json"] * finished]:
            archive.writestr(name, header)
        for own in log["samples"]:
            archive.writestr(f"samples/{own['id']}_epoch_{own['epoch']}.json", json.dumps(own))
    return data.getvalue()


def check(kind, passed=True, reason="Fine.", **assertion):
    return {"pass": passed, "reason": reason, "assertion": {"type": kind, **assertion}}


def result(number, checks, provider="alpha", template="Say: {{q}}", column=0, test=None):
    question, target = CAPITALS[number]
    asked = [own["assertion"] for own in checks if "assertion" in own]
    return {
        "testIdx": number if test is None else test,
        "promptIdx": column,
        "provider": {"id": provider, "label": ""},
        "prompt": {"raw": template.replace("{{q}}", question), "label": template},
        "testCase": {"vars": {"q": question}, "assert": asked},
        "response": {"output": target},
        "gradingResult": {"componentResults": checks},
    }


def promptfoo(*results):
    return {"evalId": "eval-1", "results": {"version": 3, "results": list(results)}}


def promptfoo_run(model="alpha", **others):
    def checks(n):
        rubric = check("llm-rubric", value=f"Says {CAPITALS[n][1]}", provider="judge")
        return [check("icontains", n == 1, value=CAPITALS[n][1]), rubric]

    return promptfoo(*(result(n, checks(n), model, **others) for n in CAPITALS))


def score(trace, value, data_type="NUMERIC", source="API", **others):
    fixed = {"name": "quality", "dataType": data_type, "source": source}
    return {"traceId": trace, "value": value, **fixed, **others}


def block(name, text):
    return f"[The Start of {name}]\n{text}\n[The End of {name}]"


def judgment(model, rating, sent=None, turn=1):
    parts = [block("Reference Answer", "Lima"), block("Assistant's Answer", "Cusco")]
    return {
        "question_id": 7,
        "model": model,
        "judge": ["judge", "single-math-v1"],
        "user_prompt": sent or "\n\n".join(["Rate it.\n\n[Question]\nCapital of Peru?", *parts]),
        "judgment": "Hm.",
        "score": rating,
        "turn": turn,
    }


def match(first, second, judge="judge"):
    def sent(a, b):
        replies = [block("Assistant A's Answer", a), block("Assistant B's Answer", b)]
        return "\n\n".join(["[User Question]\nCapital of Peru?", *replies])

    return {
        "question_id": 7,
        "model_1": "alpha",
        "model_2": "beta",
        "g1_winner": first,
        "g2_winner": second,
        "judge": [judge, "pair-v2"],
        "g1_user_prompt": sent("Lima", "Cusco"),
        "g2_user_prompt": sent("Cusco", "Lima"),
        "turn": 1,
    }


def preference(number, value, judge="judge"):
    return {
        "instruction": f"Count to {number}.",
        "output_1": "One.",
        "output_2": "Two.",
        "generator_1": "alpha",
        "generator_2": "beta",
        "annotator": judge,
        "preference": value,
    }
