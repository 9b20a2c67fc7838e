# Serves r_peers.py. Each line of input names a fit of the driver's arrays; the answer is an array,
# and a line with the fit's seconds.

suppressMessages({
  library(glmnet)
  library(survival)
  library(susieR)
})
folder <- commandArgs(trailingOnly = TRUE)[1]

load_array <- function(name) {
  source <- file(file.path(folder, paste0(name, ".array")), "rb")
  on.exit(close(source))
  shape <- readBin(source, "integer", 2, size = 8)
  matrix(readBin(source, "double", prod(shape)), shape[1])
}

save_answer <- function(values) {
  target <- file(file.path(folder, "answer.array"), "wb")
  on.exit(close(target))
  writeBin(dim(values), target, size = 8)
  writeBin(as.vector(values), target)
}

# The coefficients and then the intercept, at the penalty of least cross-validated error.
fit_glmnet <- function(x, y, family, alpha, folds) {
  # Cox's fit of a wide table takes many minutes over the usual least penalties, which overfit.
  least <- if (nrow(x) >= ncol(x)) 1e-4 else if (family == "cox") 0.1 else 0.01
  fit <- cv.glmnet(x, y, family = family, alpha = alpha, nfolds = folds, lambda.min.ratio = least)
  found <- as.vector(coef(fit, s = "lambda.min"))
  cbind(if (family == "cox") c(found, 0) else c(found[-1], found[1]))
}

# The same, beside each column's probability and the number of its credible set.
fit_susie <- function(x, y, effects) {
  fit <- suppressMessages(susie(x, y, L = effects))
  sets <- numeric(ncol(x))
  for (number in seq_along(fit$sets$cs)) sets[fit$sets$cs[[number]]] <- number
  found <- coef(fit)
  cbind(c(found[-1], found[1]), c(fit$pip, 0), c(sets, 0))
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1)) > 0) {
  words <- strsplit(line, " ")[[1]]
  x <- load_array("x")
  y <- as.vector(load_array("y"))
  if (words[2] == "cox") y <- Surv(y, as.vector(load_array("event")))
  set.seed(1)
  seconds <- system.time(answer <- suppressWarnings(
    if (words[1] == "susie") {
      fit_susie(x, y, as.integer(words[2]))
    } else {
      fit_glmnet(x, y, words[2], as.numeric(words[3]), as.integer(words[4]))
    }
  ))[["elapsed"]]
  save_answer(answer)
  cat(seconds, "\n")
  flush(stdout())
}
