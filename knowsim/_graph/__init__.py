"""The LangGraph nodes that every suite is made of."""
