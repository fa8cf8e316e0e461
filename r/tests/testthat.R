library(testthat)
library(hark)

test_check("hark")
