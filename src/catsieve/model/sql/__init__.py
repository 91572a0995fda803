"""Fitted bins and predictions as SQL queries, which docs/sql.md describes."""

from catsieve.model.sql.queries import bins_query, prediction_query

__all__ = ["bins_query", "prediction_query"]
