package control

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
)

// TokenVariable names the environment variable that sets the token.
const TokenVariable = "HARK_TOKEN"

// EnvironmentToken drops the line ending that a secret made from a file often has.
func EnvironmentToken(getenv func(string) string) string {
	return strings.TrimSpace(getenv(TokenVariable))
}

// everyAddress stands for the host of a process that listens on all of them.
const everyAddress = "any"

// SaveToken leaves a token where [loadToken] finds it for that address.
func SaveToken(at netip.AddrPort, token string) (remove func(), err error) {
	dir := tokenDir()
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := checkPrivate(dir); err != nil {
		return nil, err
	}
	if at.Addr().IsUnspecified() {
		// The port is ours on every address, so these were left by a crash, and would hide ours.
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if strings.HasSuffix(file.Name(), fmt.Sprintf("-%d", at.Port())) {
				os.Remove(filepath.Join(dir, file.Name()))
			}
		}
	}
	path := tokenFile(at)
	if err := os.WriteFile(path, []byte(token), 0o600); err != nil {
		return nil, err
	}
	return func() { os.Remove(path) }, nil
}

// loadToken returns the token of this user's process at an address, or "".
//
// A token is found by the address alone, and by nothing that its server says, so
// another user's server cannot ask for it.
func loadToken(at netip.AddrPort) string {
	if checkPrivate(tokenDir()) != nil {
		return ""
	}
	token, err := os.ReadFile(tokenFile(at))
	if err != nil && at.Addr().IsLoopback() {
		token, _ = os.ReadFile(tokenFile(netip.AddrPortFrom(netip.IPv6Unspecified(), at.Port())))
	}
	return string(token)
}

// tokenDir is not under the home directory, which containers seldom can write to.
func tokenDir() string { return filepath.Join(os.TempDir(), fmt.Sprintf("hark-%d", os.Getuid())) }

func tokenFile(at netip.AddrPort) string {
	host := strings.ReplaceAll(at.Addr().Unmap().String(), ":", "_")
	if at.Addr().Unmap().IsUnspecified() {
		host = everyAddress
	}
	return filepath.Join(tokenDir(), fmt.Sprintf("%s-%d", host, at.Port()))
}

// checkPrivate refuses a directory that someone else made first, or a link.
func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || !ownOnly(info)) {
		return fmt.Errorf("%s is not a directory that only this user can open", dir)
	}
	return err
}
