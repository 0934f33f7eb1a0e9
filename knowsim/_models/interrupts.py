"""Notice that a graph inside a user's Runnable stopped at an interrupt, whatever the Runnable returns."""

from langgraph.callbacks import GraphCallbackHandler, GraphInterruptEvent, GraphResumeEvent


class InterruptWatch(GraphCallbackHandler):
    run_inline = True
    is_stopped = False

    def on_interrupt(self, event: GraphInterruptEvent) -> None:
        self.is_stopped = True

    def on_resume(self, event: GraphResumeEvent) -> None:
        self.is_stopped = False
