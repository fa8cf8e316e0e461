//go:build !unix

package control

import "io/fs"

// ownOnly relies on Windows giving each user a temporary directory of their own.
func ownOnly(fs.FileInfo) bool { return true }
