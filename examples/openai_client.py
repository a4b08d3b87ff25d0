import os

from openai import OpenAI

client = OpenAI(
    base_url="http://127.0.0.1:8000/api/v1/agents/support",
    api_key=os.environ["MEMORY_API_KEY"],
)


def say(text: str, conversation: str) -> None:
    stream = client.chat.completions.create(
        model="any",  # The agent's provider decides.
        messages=[{"role": "user", "content": text}],
        user="sample-user",
        # Without this header, each user has one ongoing conversation.
        extra_headers={"X-Conversation-Id": conversation},
        stream=True,
    )
    for chunk in stream:
        for choice in chunk.choices:
            print(choice.delta.content or "", end="", flush=True)
    print()


say("I have a greyhound called Waffle.", "first-chat")
say("What is my greyhound called?", "second-chat")
