# Writes answers.json: what R makes of examples/penguins.csv. Run it in this folder. It needs cluster and jsonlite.
library(cluster)
penguins <- read.csv("../../examples/penguins.csv", stringsAsFactors = TRUE, na.strings = c("", "NA"))
sizes <- c("bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g")
x <- scale(na.omit(penguins[sizes]))
mixed <- na.omit(penguins[c(sizes, "island", "sex")])

figures <- function(labels, d) {
  apart <- as.matrix(d)
  together <- outer(labels, labels, "==")
  list(
    sizes = sort(tabulate(labels), decreasing = TRUE),
    silhouette = mean(silhouette(labels, d)[, "sil_width"]),
    dunn = min(apart[!together]) / max(apart[together])
  )
}

by_kmeans <- function(k) {
  set.seed(1)
  fit <- kmeans(x, k, iter.max = 100, nstart = 500)
  ratio <- (fit$betweenss / (k - 1)) / (fit$tot.withinss / (nrow(x) - k))
  own <- list(wss = fit$tot.withinss, explained = fit$betweenss / fit$totss, calinski_harabasz = ratio)
  list(settings = list(columns = sizes, method = "kmeans", k = k), figures = c(figures(fit$cluster, dist(x)), own))
}

by_pam <- function(d, k, ...) {
  fit <- pam(d, k)
  own <- list(objective = fit$objective[["swap"]])
  list(settings = list(method = "pam", k = k, ...), figures = c(figures(fit$clustering, d), own))
}

by_tree <- function(linkage) {
  d <- dist(x)
  squares <- linkage %in% c("centroid", "median")
  tree <- hclust(if (squares) d^2 else d, if (linkage == "ward") "ward.D2" else linkage)
  if (squares) tree$height <- sqrt(tree$height)
  list(
    settings = list(columns = sizes, method = "hierarchical", linkage = linkage, k = 3),
    figures = c(figures(cutree(tree, 3), d), list(cophenetic = cor(d, cophenetic(tree)))),
    heights = tail(tree$height, 5)
  )
}

studies <- c(
  lapply(2:5, by_kmeans),
  lapply(c("euclidean", "manhattan", "maximum"), function(m) by_pam(dist(x, m), 3, columns = sizes, metric = m)),
  list(
    by_pam(dist(x, "minkowski", p = 3), 4, columns = sizes, metric = "minkowski", minkowski_p = 3),
    by_pam(dist(na.omit(penguins[sizes]), "canberra"), 3, columns = sizes, metric = "canberra"),
    by_pam(as.dist(1 - cor(t(x))), 3, columns = sizes, metric = "correlation"),
    by_pam(daisy(mixed, "gower"), 4, columns = names(mixed), metric = "gower")
  ),
  lapply(c("single", "complete", "average", "mcquitty", "ward", "centroid", "median"), by_tree)
)
map <- list(columns = sizes, first_rows = unname(abs(head(cmdscale(dist(x)), 4))))
line <- function(value) jsonlite::toJSON(value, auto_unbox = TRUE, digits = I(10))
writeLines(
  c(sprintf('{"map": %s, "studies": [', line(map)), paste(sapply(studies, line), collapse = ",\n"), "]}"),
  "answers.json"
)
