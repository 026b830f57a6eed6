"""The two verbs over HTTP, for any OpenAI-compatible server."""
