"""The one inference path: a top and a profile in, every stage's result out."""
