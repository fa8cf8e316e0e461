# Reads a topic of JSON into a data frame. The argument is "hark", or a kcat command line.
how <- commandArgs(TRUE)

read <- function(topic, records) {
  if (how == "hark") {
    hark::hark_read(topic, Sys.getenv("BENCH_BROKERS"), value = "json")
  } else {
    lines <- pipe(paste(how, "-C -o beginning -t", topic, "-c", records))
    jsonlite::stream_in(lines, pagesize = 10000, verbose = FALSE) # faster than the default of 500
  }
}

invisible(read(Sys.getenv("BENCH_WARM_TOPIC"), Sys.getenv("BENCH_WARM_RECORDS")))
writeLines("start 0")
frame <- read(Sys.getenv("BENCH_TOPIC"), Sys.getenv("BENCH_RECORDS"))
writeLines(sprintf("saw %d %.0f", nrow(frame), sum(as.numeric(frame$id), frame$quantity)))
Sys.sleep(600)
