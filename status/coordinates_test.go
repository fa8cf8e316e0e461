package status

import "testing"

func TestParseCoordinates(t *testing.T) {
	want := Coordinates{"a.b", 3, 9007199254740993}
	if got, err := ParseCoordinates("a.b/3@9007199254740993"); got != want || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	for _, text := range []string{"", "a/1", "a@1", "/1@1", "a/-1@1", "a/2147483648@1", "a/1@9223372036854775808", "a/1@1\n"} {
		if _, err := ParseCoordinates(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
