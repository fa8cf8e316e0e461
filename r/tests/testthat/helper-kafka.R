# Tests that need Kafka run when HARK_TEST_KAFKA names a broker that creates
# topics on demand, with one partition. CI fails if any test is skipped.
brokers <- Sys.getenv("HARK_TEST_KAFKA")

new_name <- function() {
  testthat::skip_if(brokers == "", "HARK_TEST_KAFKA is not set")
  basename(tempfile("r-"))
}

new_topic <- function(lines, ...) {
  topic <- new_name()
  input <- tempfile()
  on.exit(unlink(input))
  writeLines(enc2utf8(as.character(lines)), input, useBytes = TRUE)
  processx::run(find_program(), c("produce", topic, "-b", brokers, ...), stdin = input)
  topic
}

old_consumer <- function(topic, group = topic, ...) {
  rkafka.createConsumer(brokers, topic, group, consumerTimeoutMs = 300, autoOffsetReset = "smallest", ...)
}

poll_once <- function(topic, ...) {
  consumer <- old_consumer(topic, ...)
  on.exit(rkafka.closeConsumer(consumer))
  rkafka.readPoll(consumer)
}
