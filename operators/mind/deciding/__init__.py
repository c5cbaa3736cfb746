"""From an observation to an intent: the library, the prompt and the model's answer."""
