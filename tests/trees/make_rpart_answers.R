# Writes mixed.csv, a simulated table, and rpart_answers.json, what rpart makes of it. Run it in this folder.
library(rpart)
set.seed(1)
n <- 400
u <- rnorm(n)
v <- rnorm(n)
near <- function(z) z + rnorm(n, sd = 0.7)
binned <- function(z, names) factor(names[cut(rank(z), length(names), labels = FALSE)], sort(names))
table <- data.frame(
  a = round(near(u), 5), b = round(near(u), 5), c = round(near(v), 5), count = round(2 * near(v)),
  town = binned(near(u), sample(LETTERS[1:8])), shop = binned(near(v), sample(LETTERS[11:14]))
)
signal <- u + sin(2 * v) + rnorm(8, sd = 0.5)[table$town] + rnorm(n, sd = 0.5)
for (name in c("a", "b", "c", "town", "shop")) table[runif(n) < 0.12, name] <- NA
predictors <- names(table)
table$amount <- round(signal, 5)
table$two <- factor(ifelse(signal > 0.6, "yes", "no"))
table$four <- binned(signal, c("q", "s", "p", "r"))
table$fold <- sample(rep(1:10, length.out = n))
write.csv(table, "mixed.csv", row.names = FALSE, na = "", quote = FALSE)

answer <- function(settings, ..., parms = NULL) {
  control <- rpart.control(..., xval = table$fold)
  formula <- reformulate(predictors, settings$target)
  fit <- if (is.null(parms)) rpart(formula, table, control = control) else
    rpart(formula, table, control = control, parms = parms)
  jsonlite::toJSON(list(
    settings = settings, variables = as.character(fit$frame$var), sizes = fit$frame$n,
    predictions = fit$frame$yval, pruning = unname(fit$cptable)
  ), auto_unbox = TRUE, digits = I(10))
}
loss <- 1 - diag(4)
loss[1, 2] <- 3.3
loss[4, 3] <- 0.4
answers <- c(
  answer(list(target = "amount")),
  answer(list(target = "amount", cp = 0.002), cp = 0.002),
  answer(list(target = "amount", max_depth = 3, surrogates = 1), maxdepth = 3, maxsurrogate = 1),
  answer(list(target = "two")),
  answer(list(target = "two", split = "deviance", cp = 0), cp = 0, parms = list(split = "information")),
  answer(list(target = "two", priors = list(no = 0.25, yes = 0.75)), parms = list(prior = c(0.25, 0.75))),
  answer(list(target = "two", loss = list(yes = list(no = 4))), parms = list(loss = rbind(0:1, c(4, 0)))),
  answer(list(target = "four")),
  answer(list(target = "four", min_split = 60, min_leaf = 25), minsplit = 60, minbucket = 25),
  answer(list(target = "four", split = "deviance"), parms = list(split = "information")),
  # One split here saves exactly 0.01 of the risk, so at the default cp rounding would decide about it.
  answer(
    list(
      target = "four", cp = 0.009, priors = list(p = 0.125, q = 0.375, r = 0.25, s = 0.25),
      loss = list(p = list(q = 3.3), s = list(r = 0.4))
    ),
    cp = 0.009, parms = list(prior = c(0.125, 0.375, 0.25, 0.25), loss = loss)
  )
)
writeLines(c("[", paste(answers, collapse = ",\n"), "]"), "rpart_answers.json")
