"""How much smaller a context is than the whole history, and how much of each question's evidence it still holds.

Usage: python -m tests.benchmarks.compaction PATH

Each LoCoMo user is one long conversation, sent to a real service. A message counts as held only if all of its text is
in the context.
"""

import argparse
from statistics import mean

from tests.benchmarks import loading, locomo
from tests.service import Service

STRATEGIES = ("truncate_oldest", "sliding_window_summary", "hybrid_entity_extract")
SETTINGS = {"top_k": 20, "max_window_size": 10, "enable_conversation_summary": True}


def one_line(text):
    return " ".join(text.split())


def history_tokens(api, agent, user):
    total, link = 0, f"/agents/{agent}/conversations/{user.id}/messages?limit=1000"
    while link:
        page = api.get(link).raise_for_status().json()
        total, link = total + sum(message["tokens"] for message in page["results"]), page["next"]
    return total


def measure(api, agent, user):
    """For each question: the context's tokens, the history's tokens, and the share of its evidence that is held."""
    whole, texts = history_tokens(api, agent, user), {message.id: message.content for message in user.messages}
    for question in user.questions:
        body = {"conversation_id": user.id, "input": question.text}
        context = api.post(f"/agents/{agent}/context", json=body).raise_for_status().json()
        shown = one_line(" ".join(message["content"] for message in context["messages"]))
        yield context["tokens"], whole, mean(one_line(texts[each]) in shown for each in question.evidence)


def main():
    parser = argparse.ArgumentParser(description="Measure the three compaction strategies on LoCoMo.")
    parser.add_argument("path", help="a LoCoMo JSON file")
    parser.add_argument("--strategy", action="append", choices=STRATEGIES, help="only this one (default: all)")
    options = parser.parse_args()
    users = locomo.load(options.path)
    print(f"{'strategy':24} {'history':>8} {'context':>8} {'smaller':>8} {'evidence':>9}")
    with Service() as service:
        api = service.client()
        for strategy in options.strategy or STRATEGIES:
            sources = {"conversation_summary": "generic-summary-generation"}
            agent = {"id": strategy, "sources": sources, "configuration": SETTINGS | {"compaction": strategy}}
            api.post("/agents", json=agent).raise_for_status()
            for user in users:
                loading.send(api, strategy, user, one_conversation=True)
            loading.settle(service, api)
            rows = [row for user in users for row in measure(api, strategy, user)]
            context, history, held = map(mean, zip(*rows, strict=True))
            print(f"{strategy:24} {history:8,.0f} {context:8,.0f} {1 - context / history:8.1%} {held:9.1%}", flush=True)


if __name__ == "__main__":
    main()
