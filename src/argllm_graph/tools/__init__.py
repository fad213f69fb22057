"""LangChain tools and agent middleware."""
