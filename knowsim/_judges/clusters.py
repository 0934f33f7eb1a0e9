"""Group the functions of a run's fragments, so that a person reads kinds of behaviour, not single cases."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from knowsim._util.text import content_words

# Clustering takes memory in the square of this. Rarer labels stay unclustered.
MAX_LABELS = 3000
# Mean cosine distances, below which labels form a cluster and clusters form a group.
_CLUSTER_DISTANCE, _GROUP_DISTANCE = 0.65, 0.9

Fragment = Mapping[str, Any]


class Cluster(TypedDict):
    criterion: str
    name: str
    group: str
    positive: int
    negative: int
    fragments: list[Fragment]


def function_label(fragment: Fragment) -> str:
    return " ".join(fragment["function"].casefold().split()).rstrip(".")


def cluster_fragments(fragments: Iterable[Fragment]) -> list[Cluster]:
    """Clusters by criterion, largest first. Labels are compared by their words, with no model."""
    found: dict[str, dict[str, list[Fragment]]] = defaultdict(lambda: defaultdict(list))
    for fragment in fragments:
        if fragment["rating"] != "excluded":
            found[fragment["criterion"]][function_label(fragment)].append(fragment)
    return [cluster for criterion, by_label in found.items() for cluster in _clusters(criterion, by_label)]


def _clusters(criterion: str, by_label: dict[str, list[Fragment]]) -> list[Cluster]:
    labels = sorted(by_label, key=lambda label: (-len(by_label[label]), len(label), label))
    common = labels[:MAX_LABELS]
    vectors = _vectors(common)
    members: dict[int, list[int]] = defaultdict(list)
    for place, number in enumerate(_link(vectors, _CLUSTER_DISTANCE)):
        members[number].append(place)

    def within(places: list[int]) -> list[Fragment]:
        return [fragment for place in places for fragment in by_label[labels[place]]]

    kept = sorted((p for p in members.values() if len(within(p)) > 1), key=lambda p: (-len(within(p)), p))
    loose = [p[0] for p in members.values() if len(within(p)) == 1] + list(range(len(common), len(labels)))
    centres = [vectors[places].mean(axis=0) for places in kept]
    groups = _link(centres, _GROUP_DISTANCE)
    heads: dict[int, str] = {}
    clusters = [
        _cluster(criterion, labels[places[0]], heads.setdefault(group, labels[places[0]]), within(places))
        for places, group in zip(kept, groups, strict=True)
    ]
    return clusters + (
        [_cluster(criterion, "(unclustered)", "(unclustered)", within(loose))] if loose else []
    )


def _cluster(criterion: str, name: str, group: str, fragments: list[Fragment]) -> Cluster:
    ratings = Counter(fragment["rating"] for fragment in fragments)
    positive, negative = ratings["positive"], ratings["negative"]
    return Cluster(
        criterion=criterion, name=name, group=group, positive=positive, negative=negative, fragments=fragments
    )


def _vectors(labels: list[str]) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = TfidfVectorizer(analyzer=lambda label: sorted(content_words(label)) or [label])
    return words.fit_transform(labels).toarray()


def _link(vectors: Any, distance: float) -> list[int]:
    from sklearn.cluster import AgglomerativeClustering

    if len(vectors) < 2:
        return [0] * len(vectors)
    linker = AgglomerativeClustering(None, metric="cosine", linkage="average", distance_threshold=distance)
    return list(linker.fit_predict(vectors))
