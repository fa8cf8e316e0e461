package control

import (
	"encoding/json"
	"net/netip"
	"os"
	"testing"
)

func TestATokenIsFoundOnlyForItsOwnAddress(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	for _, saved := range [][2]string{{"127.0.0.1:1", "one"}, {"127.0.0.1:2", "stale"}, {"[::]:2", "two"}} {
		if _, err := SaveToken(netip.MustParseAddrPort(saved[0]), saved[1]); err != nil {
			t.Fatal(err)
		}
	}
	for address, want := range map[string]string{
		"127.0.0.1:1": "one", "[::ffff:127.0.0.1]:1": "one", "[::1]:1": "", "127.0.0.1:11": "",
		"127.0.0.1:2": "two", "[::1]:2": "two", "192.0.2.1:2": "",
	} {
		if got := loadToken(netip.MustParseAddrPort(address)); got != want {
			t.Errorf("%s has the token %q, want %q", address, got, want)
		}
	}
}

func TestATokenIsNotKeptWhereOthersCanLook(t *testing.T) {
	at := netip.MustParseAddrPort("127.0.0.1:1")
	for name, prepare := range map[string]func() error{
		"open to all": func() error { _ = os.Mkdir(tokenDir(), 0o700); return os.Chmod(tokenDir(), 0o755) },
		"a link":      func() error { return os.Symlink(t.TempDir(), tokenDir()) },
	} {
		t.Setenv("TMPDIR", t.TempDir())
		if err := prepare(); err != nil {
			t.Fatal(err)
		}
		if _, err := SaveToken(at, "token"); err == nil {
			t.Errorf("saved in a directory that is %s", name)
		}
	}
}

func TestParseAddress(t *testing.T) {
	for address, want := range map[string]string{
		":80": "http://127.0.0.1:80", "0.0.0.0:80": "http://127.0.0.1:80", "[::1]:80": "http://[::1]:80",
		"https://orders.test/hark": "https://orders.test/hark", "8080": "", "off": "", "ftp://h:1": "", "": "",
	} {
		if got, err := ParseAddress(address); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q gave %v, %v; want %q", address, got, err, want)
		}
	}
}

func TestAConfigurationIsAnObjectOrItsText(t *testing.T) {
	for _, text := range []string{`{"configuration":{"a":1}}`, `{"configuration":"{\"a\":1}"}`} {
		var request Stop
		if err := json.Unmarshal([]byte(text), &request); err != nil || request.Configuration != `{"a":1}` {
			t.Errorf("%s gave %q, %v", text, request.Configuration, err)
		}
	}
}
