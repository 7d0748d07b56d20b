"""What a fit needs, for the memory plan."""


def kmeans_bytes(n: int, p: int, k: int) -> int:
    """The peak working memory of packing and fitting n × p values, the table itself aside."""
    width = p + -p % 8
    return n * (8 * width + 4 * p + 96) + 64 * k * width + 2**22
