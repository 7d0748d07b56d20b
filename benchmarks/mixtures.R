# Runs mclust's default sweep on one table, for mixtures.py.
#   Rscript mixtures.R TABLE.csv
# Prints the CPU seconds, then the lowest BIC at each k among the five models that partita fits too.
suppressMessages(library(mclust))

x <- read.csv(commandArgs(trailingOnly = TRUE)[1])
set.seed(42)
seconds <- system.time(found <- Mclust(x, G = 1:10, verbose = FALSE))
cat(sum(seconds[1:2]), apply(-found$BIC[, c("VII", "VVI", "EEE", "VEE", "VVV")], 1, min, na.rm = TRUE), "\n")
