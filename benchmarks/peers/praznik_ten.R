# The ten columns that praznik's JMI and CMIM choose from a CSV file of codes, whose target is last.
table <- read.csv(commandArgs(TRUE)[1], colClasses = "factor")
last <- ncol(table)
chosen <- function(method) toString(method(table[-last], table[[last]], k = 10)$selection - 1)
cat(sprintf('{"JMI": [%s], "CMIM": [%s]}\n', chosen(praznik::JMI), chosen(praznik::CMIM)))
