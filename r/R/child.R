# A handle is an environment that owns one child process. The protocol is
# described in the Go package internal/rpipe, which has the same number.
protocol <- "1"

find_program <- function() {
  wanted <- getOption("hark.binary", Sys.getenv("HARK_BINARY"))
  path <- Sys.which(if (nzchar(wanted)) path.expand(wanted) else "hark")
  if (!nzchar(path)) {
    fail(
      "the hark program was not found", if (nzchar(wanted)) paste0(" at ", wanted),
      "; put it on the PATH, or give its path in options(hark.binary = ) or HARK_BINARY"
    )
  }
  unname(path)
}

start_child <- function(kind) {
  handle <- new.env(parent = emptyenv())
  handle$log <- tempfile("hark-")
  # Without cleanup, the child is not killed when R ends. It sees its input
  # close, and leaves its group, so that the next member need not wait for it.
  handle$process <- processx::process$new(
    find_program(), c("r-pipe", protocol),
    stdin = "|", stdout = "|", stderr = handle$log, encoding = "UTF-8", cleanup = FALSE
  )
  list2env(envir = handle, list(
    kind = kind, owner = Sys.getpid(), id = 0, got = 0, unsent = raw(), parts = list(),
    ahead = NULL, given = 0, stale_at = 0
  ))
  class(handle) <- "hark_handle"
  handle
}

# Returns a handle only if the child has answered its first request.
open_handle <- function(kind, op, fields) {
  force(fields)
  handle <- start_child(kind)
  on.exit(drop_child(handle))
  call_child(handle, op, fields)
  on.exit()
  handle
}

drop_child <- function(handle) {
  if (!is.null(handle$process)) {
    close(handle$process$get_input_connection())
    close(handle$process$get_output_connection())
    unlink(handle$log)
    handle$process <- NULL
  }
}

close_handle <- function(handle, kind, fields = list()) {
  check_handle(handle, kind, open = FALSE)
  if (!is.null(handle$process)) {
    on.exit(drop_child(handle))
    call_child(handle, "close", fields)
  }
  invisible(NULL)
}

check_handle <- function(handle, kind, open = TRUE) {
  if (!inherits(handle, "hark_handle") || !identical(handle$kind, kind)) {
    fail("this needs the ", kind, " that was created for it")
  }
  if (is.null(handle$process)) {
    if (open) fail("the ", kind, " is closed")
  } else if (handle$owner != Sys.getpid()) {
    fail("the ", kind, " belongs to another R process; create one in this process")
  }
  handle
}

print.hark_handle <- function(x, ...) {
  cat("<hark ", x$kind, if (is.null(x$process)) ", closed", ">\n", sep = "")
  invisible(x)
}

# Each field is a character vector, a raw vector or NULL.
call_child <- function(handle, op, fields = list(), progress = FALSE) {
  send_request(handle, c(list(op = op), fields))
  shown <- FALSE
  on.exit(if (shown) message())
  repeat {
    reply <- next_reply(handle)
    if (reply$kind == "notice") {
      message("hark: ", reply$value)
    } else if (reply$kind %in% c("retention", "shortened")) {
      warning(condition(c(paste0("hark_", reply$kind), "warning"), reply$value))
    } else if (reply$kind == "progress") {
      if (progress) message("\r", reply$value, appendLF = FALSE)
      shown <- progress
    } else if (reply$id == handle$id) { # others answer requests that were interrupted
      ahead <- if (reply$kind == "ahead") reply$value
      suspendInterrupts(list2env(list(got = reply$id, ahead = ahead, given = 0), handle))
      return(deliver(reply))
    }
  }
}

# A round trip costs as much as a hundred reads, so values come several at a time.
# The child learns how many were given out from the next request, which comes within
# lease seconds if the script goes on reading. A slow script asks for only two.
read_value <- function(handle, lease = 0.1, most = 2000) {
  if (handle$given == length(handle$ahead) || unclass(Sys.time()) >= handle$stale_at) {
    silence <- call_child(handle, "read", list(n = sprintf("%.0f", min(max(2 * handle$given, 1), most))))
    if (is.null(handle$ahead)) {
      return(silence)
    }
    handle$stale_at <- unclass(Sys.time()) + lease
  }
  handle$ahead[[handle$given <- handle$given + 1]]
}

deliver <- function(reply) {
  switch(reply$kind,
    error = fail(reply$value),
    unreadable = stop(condition(
      c("hark_unreadable", "hark_error", "error"), reply$value$message,
      bytes = reply$value$bytes
    )),
    timeout = signalCondition(condition("hark_timeout", "no record came within the timeout"))
  )
  reply$value
}

send_request <- function(handle, fields) {
  words <- function(name, value) {
    parts <- if (is.raw(value)) list(value) else lapply(value, as_bytes)
    sprintf("%s:%s", name, vapply(parts, processx::base64_encode, ""))
  }
  left <- length(handle$ahead) - handle$given
  fields[c("id", "got", "left")] <- sprintf("%.0f", c(handle$id + 1, handle$got, left))
  line <- paste(c(unlist(Map(words, names(fields), fields), use.names = FALSE), "\n"), collapse = " ")
  # What an interrupt leaves unsent stays in the handle, so the child never sees half a line.
  suspendInterrupts({
    handle$id <- handle$id + 1
    handle$stale_at <- 0 # the child takes back what is left
    handle$unsent <- c(handle$unsent, charToRaw(line))
  })
  repeat {
    suspendInterrupts(
      handle$unsent <- tryCatch(handle$process$write_input(handle$unsent), error = function(e) lost(handle))
    )
    if (length(handle$unsent) == 0) break
    Sys.sleep(0.001) # processx cannot wait for room in a pipe
  }
}

next_reply <- function(handle) {
  while (length(handle$replies) == 0) {
    handle$process$poll_io(-1)
    suspendInterrupts(take_lines(handle))
  }
  reply <- handle$replies[[1]]
  handle$replies <- handle$replies[-1]
  reply <- unserialize(reply)
  reply[[length(reply)]]
}

take_lines <- function(handle) {
  lines <- handle$process$read_output_lines()
  if (length(lines) == 0 && !handle$process$is_incomplete_output()) lost(handle)
  parts <- handle$parts
  handle$parts <- NULL # so that R appends in place
  for (line in lines) {
    if (line == ".") {
      handle$replies <- c(handle$replies, list(do.call(c, parts)))
      parts <- list()
    } else {
      parts[[length(parts) + 1]] <- processx::base64_decode(charToRaw(line))
    }
  }
  handle$parts <- parts
}

lost <- function(handle) {
  handle$process$wait(1000)
  said <- readLines(handle$log, n = 20, warn = FALSE)
  drop_child(handle)
  fail(paste(c("the hark program has ended", said), collapse = "\n"))
}

condition <- function(class, message, ...) {
  structure(list(message = message, call = NULL, ...), class = c(class, "condition"))
}

fail <- function(...) stop(condition(c("hark_error", "error"), paste0(...)))
