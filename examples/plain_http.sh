#!/bin/sh
set -eu
AGENT="http://127.0.0.1:8000/api/v1/agents/support"

# Store what was said.
curl --silent --show-error --fail-with-body "$AGENT/conversations/first-chat/messages" \
  --header "Authorization: Bearer $MEMORY_API_KEY" \
  --data '{"user_id": "sample-user", "messages": [
            {"role": "user", "content": "I have a greyhound called Waffle."},
            {"role": "assistant", "content": "What a good name."}]}'
echo

# Ask what the model should see next, and send the reply's `messages` to it unchanged.
curl --silent --show-error --fail-with-body "$AGENT/context" \
  --header "Authorization: Bearer $MEMORY_API_KEY" \
  --data '{"user_id": "sample-user", "conversation_id": "second-chat",
           "input": "What is my greyhound called?"}'
echo
