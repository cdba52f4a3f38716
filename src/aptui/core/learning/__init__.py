"""From takes to a model, and from a model to verdicts and motions."""
