"""Classification and regression trees (Breiman et al. 1984), with the results of R's rpart.

scikit-learn's trees have no subset splits, no surrogates and no pruning by the cost of mistakes, and take a
second to import, so the trees are grown here. Python walks the nodes, and kernels scan a node's rows.
"""
