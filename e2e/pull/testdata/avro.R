# Reads events.jsonl, and then a record of a later schema.
library(hark)
args <- commandArgs(TRUE)
events <- hark_read(args[1], config = args[2], from = Sys.Date() - 1, until = Sys.Date() + 1, value = "avro")

long <- bit64::as.integer64
fields <- as.list(events[!startsWith(names(events), ".")])
testthat::local_edition(3)
testthat::expect_identical(fields, list(
  id = long(c("9007199254740993", "2", NA, "3")),
  count = long(c(-2147483648, 1, NA, NA)), # the lowest int is R's NA
  ratio = c(NaN, NA, NA, NA),
  text = c("a\n\"\u00e9\"", "", NA, NA),
  at = .POSIXct(c(1772357400.00025, -1, NA, NA), "UTC"),
  day = as.Date(c("2026-03-01", "1970-01-01", NA, NA)),
  time = as.difftime(c(60.5, 0, NA, NA), units = "secs"),
  price = c("-1.23", "0.00", NA, NA),
  blob = list(as.raw(c(0, 255)), raw(), NULL, NULL),
  state = c("NEW", "PAID", NA, NA),
  never.since = .POSIXct(rep(NA_real_, 4), "UTC"),
  never.next = rep(NA, 4),
  tags = list(long(1:2), long(integer()), NULL, NULL),
  scores = list(c(a = 1L), setNames(integer(), character()), NULL, NULL),
  lines = list(data.frame(sku = c("x", "y")), data.frame(sku = character()), NULL, NULL),
  change.Created.id = long(c(1, NA, NA, NA)),
  change.Deleted.id = long(c(NA, 2, NA, NA)),
  either = list(long(5), "five", NULL, NULL),
  added = c(NA, NA, NA, TRUE)
))
stopifnot(
  identical(as.character(events$id[1]), "9007199254740993"),
  identical(events$.tombstone, c(FALSE, FALSE, TRUE, FALSE))
)
