test_that("numbers are written out in full", {
  expect_equal(as_texts(c(1e5, 0.5, 2^53)), c("100000", "0.5", "9007199254740992"))
  expect_equal(as_texts(bit64::as.integer64("9007199254740993")), "9007199254740993")
  expect_equal(as_whole("1e+05", "x"), 1e5)
  for (bad in list("ten", 1.5, -1, NA, c(1, 2), NULL, list(1))) {
    expect_error(as_whole(bad, "size"), "`size`", class = "hark_error")
  }
})

test_that("a place is a time, a day, an age or text", {
  expect_equal(as_place(as.POSIXct(1.5, origin = "1970-01-01")), "@1500")
  expect_equal(as_place(as.Date("2026-03-01")), as_place(as.POSIXlt("2026-03-01 00:00")))
  hour_ago <- as.numeric(sub("@", "", as_place(as.difftime(1, units = "hours")))) / 1000
  expect_equal(hour_ago, as.numeric(Sys.time()) - 3600, tolerance = 1e-7)
  expect_equal(c(as_place(-10), as_place(1e5), as_place("2h")), c("-10", "100000", "2h"))
  expect_error(as_place(as.Date(NA), "from"), "`from`")
})

test_that("properties need names", {
  expect_equal(as_properties(list(a = 3e5, b = c("x", "y"), c = NULL)), c("a=300000", "b=x,y"))
  expect_error(as_properties(list("x")), "needs a name")
  expect_error(hark_read("t", config = list(a = 1)), "`properties`")
})

test_that("Latin-1 text is sent as UTF-8", {
  expect_equal(as_bytes(iconv("\u00e9", "UTF-8", "latin1")), as.raw(c(0xc3, 0xa9)))
})

test_that("what rkafka would run as Java is refused", {
  expect_error(rkafka.createProducer("b", serializerClass = "my.Encoder"), "`serializerClass`")
  expect_error(rkafka.createProducer("b", partitionerClass = "my.Partitioner"), "`partitionerClass`")
  expect_error(rkafka.read("consumer"), "needs the rkafka consumer")
})

test_that("a missing program is named", {
  before <- options(hark.binary = "no-such-program")
  on.exit(options(before))
  expect_error(hark_read("t"), "not found at no-such-program", class = "hark_error")
})
