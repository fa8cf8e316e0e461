hark_read <- function(topic, brokers = NULL, config = NULL, properties = list(),
                      from = NULL, until = NULL, n = Inf, partition = NULL,
                      key = NULL, value = NULL, on_error = c("stop", "keep"),
                      progress = interactive()) {
  if (!is.null(partition)) partition <- vapply(partition, as_whole, 0, "partition")
  fields <- c(
    source_fields(topic, brokers, config, properties, key, value, match.arg(on_error)),
    list(
      from = as_place(from, "from"), until = as_place(until, "until"),
      partition = as_texts(partition, "partition"),
      n = as_texts(as_whole(if (identical(n, Inf)) 2^31 - 1 else n, "n"))
    )
  )
  handle <- start_child("reader")
  on.exit(drop_child(handle))
  records <- with_unique_names(call_child(handle, "table", fields, isTRUE(progress)))
  # Partitions arrive interleaved, and differently each time.
  rows <- order(records$.topic, records$.partition, method = "radix")
  if (is.unsorted(rows)) list2DF(lapply(records, `[`, rows)) else records
}

hark_consumer <- function(topic, group = NULL, brokers = NULL, config = NULL, properties = list(),
                          from = NULL, timeout = 10, auto_commit = TRUE,
                          key = NULL, value = NULL, on_error = c("stop", "keep")) {
  if (!isTRUE(auto_commit) && !isFALSE(auto_commit)) fail("`auto_commit` must be TRUE or FALSE")
  open_handle("consumer", "consumer", c(
    source_fields(topic, brokers, config, properties, key, value, match.arg(on_error)),
    list(
      group = as_text(group, "group", optional = TRUE), from = as_place(from, "from"),
      timeout = as_texts(as_millis(timeout, "timeout")), commit = tolower(auto_commit)
    )
  ))
}

hark_poll <- function(consumer, n = 10000) {
  fields <- list(n = as_texts(as_whole(n, "n", least = 1)))
  with_unique_names(call_child(check_handle(consumer, "consumer"), "poll", fields))
}

hark_commit <- function(consumer) invisible(call_child(check_handle(consumer, "consumer"), "commit"))

hark_close <- function(consumer) close_handle(consumer, "consumer")

source_fields <- function(topic, brokers, config, properties, key, value, on_error) {
  if (is.null(topic)) fail("`topic` is NULL")
  if (is.list(config) || any(nzchar(names(config)))) {
    fail("`config` takes the paths of files; give a list of properties as `properties`")
  }
  list(
    topic = as_texts(topic, "topic"),
    config = path.expand(as.character(as_texts(config, "config"))),
    property = c(as_properties(properties), as_properties(list(bootstrap.servers = brokers))),
    key = as_text(key, "key", optional = TRUE), value = as_text(value, "value", optional = TRUE),
    keep = tolower(on_error == "keep")
  )
}

# A field can be named like a metadata column, or like a nested field. Metadata keeps its names.
with_unique_names <- function(records) {
  labels <- names(records)
  after_fields <- labels %in% c(".headers", ".tombstone", ".error", ".bytes")
  first <- order(!after_fields | duplicated(labels, fromLast = TRUE))
  names(records)[first] <- make.unique(labels[first])
  records
}
