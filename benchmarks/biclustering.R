# Fits one matrix with R's biclust, for biclustering.py.
#   Rscript biclustering.R METHOD MATRIX.csv ...
# Prints a line for each matrix: the CPU seconds, then each block's members as 0/1, rows before columns.
suppressMessages(library(biclust))

high <- function(x) 1 * sweep(x, 2, apply(x, 2, median), ">")
residue <- function(x) mean((x - outer(rowMeans(x), colMeans(x), "+") + mean(x))^2)
spread <- function(x) mean(sqrt(rowSums(scale(x, scale = FALSE)^2)))
fits <- list(
  plaid = function(x) biclust(x, BCPlaid(), shuffle = 3, verbose = FALSE),
  bimax = function(x) biclust(high(x), BCBimax(), minr = 2, minc = 2, number = 3),
  cheng_church = function(x) biclust(x, BCCC(), delta = 0.2 * residue(x), alpha = 1.5, number = 3),
  # BCSpectral() does not pass the number of groups on.
  spectral = function(x) biclust:::spectral(x, numberOfEigenvalues = 3, n_clusters = 3, withinVar = 0.5 * spread(x))
)

arguments <- commandArgs(trailingOnly = TRUE)
fit <- fits[[arguments[1]]]
matrices <- lapply(arguments[-1], function(path) unname(as.matrix(read.csv(path, header = FALSE))))
invisible(fit(matrices[[1]])) # Loading and byte-compiling are not timed.
for (x in matrices) {
  set.seed(42)
  start <- proc.time()
  found <- fit(x)
  seconds <- sum((proc.time() - start)[1:2])
  members <- sapply(seq_len(found@Number), function(b) {
    paste(as.integer(c(found@RowxNumber[, b], found@NumberxCol[b, ])), collapse = "")
  })
  cat(seconds, unlist(members), "\n")
}
