"""The method of Zhang, Li & Zhao (2009): k-means types, and a network for each."""
