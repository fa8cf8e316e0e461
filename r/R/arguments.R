# These turn arguments into the text that the child reads. NULL stays NULL.

# Text in no declared encoding that is valid UTF-8 is left alone: under the C
# locale, as in cron and containers, R would otherwise turn it into "<c3><a9>".
as_bytes <- function(text) {
  as_is <- Encoding(text) == "unknown" && (validUTF8(text) || l10n_info()[["UTF-8"]])
  charToRaw(if (as_is) text else enc2utf8(text))
}

# Numbers are written out in full, so 1e+05 is "100000".
as_texts <- function(x, name) {
  if (is.null(x)) {
    return(NULL)
  }
  if (!is.atomic(x) || length(x) == 0 || anyNA(x)) fail("`", name, "` must be text or a number, and not NA")
  if (is.double(x) && !is.object(x)) {
    vapply(x, format, "", scientific = FALSE, digits = 15, decimal.mark = ".")
  } else {
    as.character(x)
  }
}

as_text <- function(x, name, optional = FALSE) {
  if (length(x) != 1 && !(optional && is.null(x))) {
    fail("`", name, "` must be one value, not ", length(x))
  }
  as_texts(x, name)
}

as_whole <- function(x, name, least = 0, most = 2^31 - 1) {
  n <- suppressWarnings(as.numeric(as_text(x, name)))
  if (is.na(n) || n != round(n) || n < least || n > most) {
    fail(sprintf("`%s` must be a whole number from %.0f to %.0f", name, least, most))
  }
  n
}

as_millis <- function(seconds, name) {
  if (inherits(seconds, "difftime")) seconds <- as.numeric(seconds, units = "secs")
  if (!is.numeric(seconds) || length(seconds) != 1 || is.na(seconds) || seconds < 0) {
    fail("`", name, "` must be a number of seconds, or Inf")
  }
  if (seconds > 1e9) 0 else max(round(seconds * 1000), 1)
}

as_place <- function(x, name) {
  if (is.null(x)) {
    return(NULL)
  }
  text <- as_text(if (inherits(x, "POSIXlt")) as.POSIXct(x) else x, name)
  if (inherits(x, "difftime")) x <- Sys.time() - abs(x)
  if (inherits(x, "Date")) x <- as.POSIXct(text) # local midnight, as Sys.Date() is a local day
  if (inherits(x, "POSIXt")) sprintf("@%.0f", max(as.numeric(x) * 1000, 0)) else text
}

as_properties <- function(properties) {
  properties <- Filter(Negate(is.null), as.list(properties))
  if (length(properties) > 0 && (is.null(names(properties)) || !all(nzchar(names(properties))))) {
    fail("every property needs a name, as in list(security.protocol = \"SSL\")")
  }
  pair <- function(name, value) paste0(name, "=", paste(as_texts(value, name), collapse = ","))
  unlist(Map(pair, names(properties), properties), use.names = FALSE)
}
