\name{hark-package}
\alias{hark-package}
\alias{hark}
\docType{package}
\title{Read Kafka Topics into Data Frames}
\description{
\code{\link{hark_read}} reads a range of a topic, and \code{\link{hark_consumer}} reads batches as a
member of a group. Scripts written for the rkafka package run on \code{\link{rkafka.createConsumer}},
\code{\link{rkafka.createProducer}} and \code{\link{rkafka.createSimpleConsumer}}.
}
\section{The hark program}{
Each consumer or producer is a child process, which ends when it is closed or when R ends. The program
is the one named by \code{options(hark.binary)}, else by the environment variable \env{HARK_BINARY}, else
\command{hark} on the \env{PATH}. Properties reach it through a pipe, never through its arguments.

A handle works only in the R process that created it. Ctrl-C interrupts a read and loses no record.
}
\section{Conditions}{
\describe{
\item{\code{hark_error}}{Every error has this class.}
\item{\code{hark_unreadable}}{An error of the rkafka functions: a value holds a NUL byte. Its
  \code{bytes} element is the value.}
\item{\code{hark_timeout}}{No record came in time. If nothing catches it, the read returns an empty result.}
\item{\code{hark_retention}}{A warning: the log may no longer hold the start of the range.}
\item{\code{hark_shortened}}{A warning: \code{rkafka.readPoll} stopped before a value with a NUL byte.}
}
}
