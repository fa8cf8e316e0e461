test_that("a record is a row, with dotted metadata", {
  topic <- new_topic(c(
    '{"timestamp":1500,"key":"k","value":"\u00e9","headers":[{"name":"h","value":"1"},{"name":"h"}]}',
    '{"timestamp":3000,"value":null}',
    '{"timestamp":2000,"value":""}'
  ), "--json")
  records <- hark_read(topic, brokers)
  expect_identical(as.list(records), list(
    .topic = rep(topic, 3), .partition = rep(0L, 3), .offset = bit64::as.integer64(0:2),
    .timestamp = .POSIXct(c(1.5, 3, 2), "UTC"), .key = c("k", NA, NA), value = c("\u00e9", NA, ""),
    .headers = list(c(h = "1", h = NA), NULL, NULL), .tombstone = c(FALSE, TRUE, FALSE)
  ))
  offsets <- function(...) as.integer(hark_read(topic, brokers, ...)$.offset)
  expect_equal(offsets(until = .POSIXct(2.5)), c(0, 2))
  expect_equal(offsets(from = .POSIXct(2.5)), 1)
  expect_equal(offsets(from = -2, n = 1), 1)
  expect_identical(hark_read(topic, brokers, from = Sys.Date()), records[0, ])
  expect_error(offsets(from = "soon"), "`from`", class = "hark_error")
  expect_error(offsets(partition = 0.5), "`partition` must be a whole number")
  expect_error(offsets(partition = 1), "no partition 1")
})

test_that("JSON fields are columns that hold every value", {
  records <- hark_read(new_topic(c(
    '{"n":1,"big":1,"real":1,"mixed":"a","o":{"p":{"q":true}},"tags":["x"],"twice":{"a":1},"twice":2}',
    '{"n":null,"big":9007199254740993,"real":0.5,"mixed":2,"o":null,"tags":[],".offset":"mine"}',
    '{"items":[{"a":1},{"b":[1,2]}],"nul":"a\\u0000","huge":123456789012345678901234567890}',
    '{"items":[{"c":"x"}],".headers":1,"half":"\\ud800"}'
  )), brokers, value = "json")
  expect_identical(records$n, c(1L, NA, NA, NA))
  expect_identical(as.character(records$big), c("1", "9007199254740993", NA, NA))
  expect_identical(records$real, c(1, 0.5, NA, NA))
  expect_identical(records$mixed, list("a", 2L, NULL, NULL))
  expect_identical(records$o.p.q, c(TRUE, NA, NA, NA))
  expect_identical(records$tags, list("x", logical(), NULL, NULL))
  expect_identical(list(records[["twice"]][1], records$twice.a[1]), list(2L, NA_integer_))
  expect_identical(records$items[3:4], list(
    list2DF(list(a = c(1L, NA), b = list(NULL, 1:2))), data.frame(c = "x")
  ))
  expect_identical(records$nul[[3]], as.raw(c(0x61, 0)))
  expect_identical(records$half[[4]], as.raw(c(0xed, 0xa0, 0x80)))
  expect_identical(records$huge[3], "123456789012345678901234567890")
  expect_identical(list(records$.offset.1[2], records$.headers.1[4]), list("mine", 1L))
})

test_that("keys that are data are refused", {
  topic <- new_topic(sprintf('{"id%d":1}', 1:20000))
  expect_error(hark_read(topic, brokers, value = "json"), "value = \"string\"")
})

test_that("an undecodable record stops a read, or gets a row", {
  topic <- new_topic(c("1", "oops"))
  expect_error(hark_read(topic, brokers, value = "json"), "offset 1", class = "hark_error")
  records <- hark_read(topic, brokers, value = "json", on_error = "keep")
  expect_identical(records$value, c(1L, NA))
  expect_identical(is.na(records$.error), c(TRUE, FALSE))
  expect_identical(records$.bytes, list(NULL, charToRaw("oops")))
})

test_that("properties come from a file and a list", {
  topic <- new_topic("a")
  file <- tempfile()
  writeLines(c(paste0("bootstrap.servers=", brokers), "value.deserializer=ByteArrayDeserializer"), file)
  expect_identical(hark_read(topic, config = file)$value, list(charToRaw("a")))
  expect_identical(hark_read(topic, config = file, properties = c(value.deserializer = "string"))$value, "a")
  expect_error(hark_read(topic, config = "missing.properties"), "missing.properties")
})

test_that("a batch is committed once the caller has come back or committed", {
  topic <- new_topic(c(1:9, "oops"))
  with_consumer <- function(use, ...) {
    consumer <- hark_consumer(topic, topic, brokers, value = "json", ...)
    on.exit(hark_close(consumer))
    use(consumer)
  }
  twice <- function(consumer) c(hark_poll(consumer, 2)$value, hark_poll(consumer, 2)$value)
  expect_equal(with_consumer(twice, auto_commit = FALSE), 1:4)
  expect_equal(with_consumer(twice), 1:4)
  with_consumer(function(consumer) {
    expect_equal(hark_poll(consumer, 3)$value, 3:5)
    hark_commit(consumer)
    for (again in 1:2) expect_error(hark_poll(consumer), "offset 9")
    hark_commit(consumer) # of nothing that a failed poll held
  })
  with_consumer(on_error = "keep", timeout = 0.3, use = function(consumer) {
    expect_equal(hark_poll(consumer)$value, c(6:9, NA))
    expect_condition(expect_equal(nrow(hark_poll(consumer)), 0), class = "hark_timeout")
  })
  expect_error(hark_consumer(topic, brokers = brokers), "needs `group`")
})
