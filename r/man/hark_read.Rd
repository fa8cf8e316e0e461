\name{hark_read}
\alias{hark_read}
\title{Read a Range of a Topic}
\description{
Reads committed records into a data frame, up to the end that the topic has when the call starts. It
joins no group and commits nothing. It warns if retention may have cut the range.
}
\usage{
hark_read(topic, brokers = NULL, config = NULL, properties = list(),
          from = NULL, until = NULL, n = Inf, partition = NULL,
          key = NULL, value = NULL, on_error = c("stop", "keep"),
          progress = interactive())
}
\arguments{
\item{topic}{One or more topics.}
\item{brokers}{Bootstrap addresses, as \code{"host:port"}. They override \code{properties}.}
\item{config}{The path of a file of client properties: Java's format, or JSON if it ends in \file{.json}.}
\item{properties}{A named list of client properties, by their Java names. They override \code{config}.}
\item{from, until}{Where to start, and what to end before: a \code{POSIXct}; a \code{Date}, for its local
  midnight; a \code{difftime}, for that long ago; an offset; a negative number, for that many offsets
  before the end of each partition; or text such as \code{"beginning"}, \code{"end"} or \code{"2h"}.}
\item{n}{The most records to read.}
\item{partition}{The partitions to read. The default is all.}
\item{key, value}{The format: \code{"string"}, \code{"bytes"}, \code{"json"}, \code{"avro"}, \code{"int"},
  \code{"long"} or \code{"double"}. The default is what the property \code{key.deserializer} or
  \code{value.deserializer} says, else \code{"string"}. Avro needs \code{schema.registry.url}.}
\item{on_error}{What a record that does not fit its format does. With \code{"keep"} it gets a row, with
  the cause in \code{.error} and its value in \code{.bytes}.}
\item{progress}{Whether a long read shows how far it has come.}
}
\value{
A data frame with a row for each record, by topic, partition and offset. The metadata columns are
\code{.topic}, \code{.partition}, \code{.offset}, \code{.timestamp}, \code{.key}, \code{.headers} and
\code{.tombstone}. A value with fields gives a column for each, with dots between nested names. Any other
value is in the column \code{value}.

\tabular{ll}{
\strong{Field} \tab \strong{Column} \cr
int \tab \code{integer} \cr
long \tab \code{integer64} \cr
JSON integer \tab \code{integer}, or \code{integer64} if one needs it \cr
timestamp, date, time \tab \code{POSIXct} in UTC, \code{Date}, \code{difftime} \cr
decimal, enum, uuid, duration \tab \code{character} \cr
bytes, fixed \tab a list of raw vectors \cr
array, map \tab a list of vectors, or of data frames if the items have fields \cr
null or absent \tab \code{NA}, or \code{NULL} in a list
}

A column whose values no one type holds exactly is a list. A string with a NUL byte, and a key or header
that is not UTF-8, is a raw vector in such a list.
}
\seealso{\code{\link{hark_consumer}}, \link{hark-package}}
\examples{
\dontrun{
events <- hark_read("events", config = "client.properties",
                    from = Sys.Date() - 1, until = Sys.Date(), value = "avro")
hark_read("events", "localhost:9092", from = -10)
}
}
