"""Evidence recall on LoCoMo through a real service's REST API, beside BM25 alone and embeddings alone.

Usage: python -m tests.benchmarks.recall PATH [--plot FILE.svg]

The reranker is the one that MEMORY_RERANKER_MODEL names. If it cannot be loaded, its row says so.
"""

import argparse
import os
import time
from statistics import median

import django
import numpy as np

from tests.benchmarks import loading, locomo, plot
from tests.service import Service

DEPTHS = (5, 10, 20)
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


def through_api(api, agent, users, **options):
    """The ids of each question's 20 best messages, and the median seconds of a call."""
    ranked, times = [], []
    for user in users:
        for question in user.questions:
            body, start = {"query": question.text, "top_k": max(DEPTHS), **options}, time.perf_counter()
            reply = api.post(f"/agents/{agent}/memory/users/{user.id}/recall", json=body).raise_for_status().json()
            times.append(time.perf_counter() - start)
            if reply["degraded"]:
                raise RuntimeError(reply["degraded"][0]["reason"])
            ranked.append([each["id"] for each in reply["results"] if each["kind"] == "message"])
    return ranked, median(times)


def through_baseline(method, users):
    for user in users:
        messages = user.messages
        index = method([f"{message.name}: {message.content}" for message in messages])
        for question in user.questions:
            yield [messages[place].id for place in np.argsort(-index.scores(question.text))[: max(DEPTHS)]]


def curve(questions, ranked, category=None):
    """Evidence recall in per cent, at each depth from 1."""
    rows = [
        [len(question.evidence & set(ids[:depth])) / len(question.evidence) for depth in range(1, max(DEPTHS) + 1)]
        for question, ids in zip(questions, ranked, strict=True)
        if category in (None, question.category)
    ]
    return 100 * np.mean(rows, axis=0)


def measure(users):
    from tests.benchmarks import baselines

    shapes = {"named": {}, "nameless": {"names": False}, "flat": {"names": False, "one_conversation": True}}
    with Service() as service:
        api = service.client()
        for agent, shape in shapes.items():
            api.post("/agents", json={"id": agent}).raise_for_status()
            for user in users:
                loading.send(api, agent, user, **shape)
        loading.settle(service, api)
        for label, agent, options in [
            ("Memory Console", "named", {}),
            ("With the reranker", "named", {"rerank": True}),
            ("Names removed", "nameless", {}),
            ("Names removed, one chat", "flat", {}),
        ]:
            try:
                yield label, *through_api(api, agent, users, **options)
            except RuntimeError as problem:
                print(f"{label:24} not measured. {problem}")
    yield "BM25 alone", list(through_baseline(baselines.Keywords, users)), None
    yield "Embeddings alone", list(through_baseline(baselines.Embeddings, users)), None


def main():
    parser = argparse.ArgumentParser(description="Measure evidence recall on LoCoMo.")
    parser.add_argument("path", help="a LoCoMo JSON file")
    parser.add_argument("--plot", help="write the curves to this SVG file")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
    django.setup()
    users = locomo.load(options.path)
    questions, curves = [question for user in users for question in user.questions], {}
    print(f"Evidence recall at 5 / 10 / 20, %, over {len(questions)} questions")
    print(f"{'':24}", *(f"{name:18}" for name in ["all", *CATEGORIES.values()]), "median call", sep="  ")
    for label, ranked, seconds in measure(users):
        by_category = [curve(questions, ranked, category) for category in [None, *CATEGORIES]]
        cells = [" / ".join(f"{each[depth - 1]:4.1f}" for depth in DEPTHS) for each in by_category]
        print(f"{label:24}", *cells, f"{seconds * 1000:.1f} ms" if seconds else "", sep="  ", flush=True)
        curves[label] = by_category[0]
    if options.plot:
        shown = {label: values for label, values in curves.items() if not label.startswith("Names")}
        plot.write(options.plot, shown, x_label="Messages recalled", y_label="Evidence found, %")


if __name__ == "__main__":
    main()
