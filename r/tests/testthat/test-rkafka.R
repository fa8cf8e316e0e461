test_that("values survive, or are an error that holds their bytes", {
  topic <- new_name()
  values <- c("two\nlines\r\n", "\"quoted\" \\", "\u00e6\u4e16\U0001F600", "", "NULL", strrep("x", 5e5))
  producer <- rkafka.createProducer(brokers, compressionCodec = "gzip")
  for (value in values) rkafka.send(producer, topic, "127.0.0.1", value)
  rkafka.send(producer, topic, 1, as.raw(c(0x61, 0, 0x62)))
  rkafka.send(producer, topic, 1, as.raw(0xe9))
  rkafka.closeProducer(producer)

  expect_warning(expect_identical(poll_once(topic), values), class = "hark_shortened")
  # A script that stops at the error has not read the value.
  expect_error(poll_once(topic), "offset 6", class = "hark_unreadable")
  consumer <- old_consumer(topic)
  expect_equal(tryCatch(rkafka.read(consumer), error = function(e) e$bytes), as.raw(c(0x61, 0, 0x62)))
  expect_equal(charToRaw(rkafka.read(consumer)), as.raw(0xe9))
  rkafka.closeConsumer(consumer)
})

test_that("values that came ahead are given once, and committed only if they were read", {
  topic <- new_topic(1:300)
  read <- function(consumer, n) as.integer(replicate(n, rkafka.read(consumer)))
  consumer <- old_consumer(topic)
  expect_equal(read(consumer, 20), 1:20)
  consumer$stale_at <- 0 # as after a pause
  expect_equal(read(consumer, 20), 21:40)
  rkafka.closeConsumer(consumer)
  consumer <- old_consumer(topic)
  expect_equal(read(consumer, 5), 41:45)
  expect_equal(as.integer(rkafka.readPoll(consumer)), 46:300)
  expect_identical(rkafka.read(consumer), "")
  rkafka.closeConsumer(consumer)
})

test_that("a silence is a condition, and an empty string unless it is caught", {
  consumer <- old_consumer(new_topic("{\"value\":null}", "--json"))
  expect_identical(rkafka.read(consumer), NA_character_)
  expect_identical(rkafka.read(consumer), "")
  expect_identical(tryCatch(rkafka.read(consumer), hark_timeout = function(e) "caught"), "caught")
  expect_identical(rkafka.readPoll(consumer), character(0))
  rkafka.closeConsumer(consumer)
  expect_null(rkafka.closeConsumer(consumer))
  expect_error(rkafka.read(consumer), "closed")
  expect_output(print(consumer), "closed")
})

test_that("a new group starts at the end, and closing keeps that position", {
  topic <- new_topic("before")
  rkafka.closeConsumer(rkafka.createConsumer(brokers, topic, topic, "1e+05", 1e5))
  producer <- rkafka.createProducer(brokers, "async", queueBufferingMaxMessages = 2)
  for (i in 1:20) rkafka.send(producer, topic, "key", i)
  rkafka.closeProducer(producer)
  expect_equal(poll_once(topic, autoCommitEnable = "false"), as.character(1:20))
  expect_equal(poll_once(topic), as.character(1:20))
  expect_equal(poll_once(topic), character(0))
})

test_that("an unknown reset is an error only when one is needed", {
  topic <- new_topic("a")
  expect_error(rkafka.createConsumer(brokers, topic, topic, autoOffsetReset = "none"), "autoOffsetReset")
  poll_once(topic)
  expect_null(rkafka.closeConsumer(rkafka.createConsumer(brokers, topic, topic, autoOffsetReset = "none")))
})

test_that("a queued message that fails is reported", {
  topic <- new_name()
  producer <- rkafka.createProducer(brokers, "async")
  rkafka.send(producer, topic, "key", strrep("x", 2e6))
  expect_error(rkafka.closeProducer(producer), "MESSAGE_TOO_LARGE")
})

test_that("the simple consumer fetches about so many bytes", {
  topic <- new_topic(strrep(0:9, 1000))
  address <- strsplit(brokers, ":")[[1]]
  consumer <- rkafka.createSimpleConsumer(address[1], address[2], "10000", "100000", "test")
  on.exit(rkafka.closeSimpleConsumer(consumer))
  fetch <- function(offset, size) {
    rkafka.receiveFromSimpleConsumer(consumer, topic, "0", offset, size)
    substr(replicate(3, rkafka.readFromSimpleConsumer(consumer)), 1, 1)
  }
  expect_equal(fetch("3", "2500"), c("3", "4", ""))
  expect_equal(fetch(9, 1), c("9", "", ""))
  expect_equal(fetch(10, 1e5), c("", "", ""))
  expect_error(fetch(11, 1e5), "ends at 10")
})
