# Times one of praznik's functions on a .npy file of bytes: FILE FUNCTION [K]. See timing.py.
arguments <- commandArgs(TRUE)
file <- file(arguments[1], "rb")
header <- readLines(file, 1, skipNul = TRUE)
shape <- sub(".*\\((\\d+), (\\d+)\\).*", "\\1 \\2", header, useBytes = TRUE)
shape <- scan(text = shape, quiet = TRUE)
read_column <- function(...) factor(readBin(file, "integer", shape[2], size = 1))
x <- list2DF(setNames(lapply(2:shape[1], read_column), 2:shape[1]))
y <- read_column()
close(file)

job <- switch(arguments[2],
  miMatrix = function() praznik::miMatrix(x, zeroDiag = FALSE),
  miScores = function() praznik::miScores(x, y),
  CMI = function() praznik::CMI(x, y, k = as.integer(arguments[3]))$selection - 1,
  JMI = function() praznik::JMI(x, y, k = as.integer(arguments[3]))$selection - 1
)
seconds <- Inf
for (run in 1:3) {
  start <- Sys.time()
  answer <- job()
  seconds <- min(seconds, difftime(Sys.time(), start, units = "secs"))
}
cat(sprintf('{"seconds": %f, "answer": [%s]}\n', seconds, toString(answer)))
