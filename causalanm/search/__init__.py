"""Finding a DAG: by score, by RESIT, and for a pair."""
