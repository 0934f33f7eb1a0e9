"""Attention keys and values of recent prompts, so that a prompt pays only for its new tokens."""

import mmap
from dataclasses import dataclass

import numpy as np

KV_TYPE = np.dtype(np.float16)
_HEADROOM = 96
_MAX_SLOTS = 32


@dataclass(eq=False)
class Slot:
    tokens: np.ndarray  # The tokens whose keys and values the buffers hold.
    capacity: int
    buffers: list[np.ndarray]

    def shared_with(self, tokens: np.ndarray) -> int:
        size = min(len(self.tokens), len(tokens))
        differences = np.flatnonzero(self.tokens[:size] != tokens[:size])
        return int(differences[0]) if len(differences) else size


class PrefixCache:
    """Slots that together hold at most `max_bytes`; the least recently used goes first."""

    def __init__(self, layers: int, heads: int, head_size: int, max_bytes: int) -> None:
        self._buffers, self._heads, self._head_size = 2 * layers, heads, head_size
        self.max_tokens = max_bytes // (self._buffers * heads * head_size * KV_TYPE.itemsize)
        self.slots: list[Slot] = []

    def slot_for(self, tokens: np.ndarray) -> Slot:
        """A slot with room for the tokens, holding as many as possible but never the last."""
        known = tokens[:-1]
        best = max(self.slots, key=lambda slot: (slot.shared_with(known), -len(slot.tokens)), default=None)
        kept = best.shared_with(known) if best else 0
        # A long tail is probably another conversation, which will want it back.
        expendable = best is not None and len(best.tokens) - kept <= max(8, kept // 4)
        if best and expendable and best.capacity >= len(tokens):
            self.slots.remove(best)
            slot = best
        else:
            slot = self._copy(best, kept, min(len(tokens) + _HEADROOM, self.max_tokens), expendable)
        slot.tokens = tokens[:kept]
        self.slots.append(slot)
        return slot

    def _copy(self, source: Slot | None, kept: int, capacity: int, expendable: bool) -> Slot:
        if source and expendable:
            self.slots.remove(source)
        while (
            len(self.slots) >= _MAX_SLOTS or sum(s.capacity for s in self.slots) + capacity > self.max_tokens
        ):
            if (evicted := self.slots.pop(0)) is not source:
                evicted.buffers.clear()
        buffers = []
        for index in range(self._buffers):
            buffers.append(self._allocate(capacity))
            if source:
                buffers[index][:, :, :kept] = source.buffers[index][:, :, :kept]
                if source not in self.slots:  # Free it as we go, so that two whole copies never exist.
                    source.buffers[index] = np.empty(0)
        return Slot(np.empty(0, np.int64), capacity, buffers)

    def _allocate(self, capacity: int) -> np.ndarray:
        # Mapped memory goes back to the system when freed; the heap would keep it.
        size = self._heads * capacity * self._head_size * KV_TYPE.itemsize
        memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        return np.frombuffer(memory, KV_TYPE).reshape(1, self._heads, capacity, self._head_size)
