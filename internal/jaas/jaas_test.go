package jaas

import (
	"strings"
	"testing"
)

func TestPasswords(t *testing.T) {
	for written, want := range map[string]string{
		`"a;b=c"`:        "a;b=c",
		`'a;b=c'`:        "a;b=c",
		`'say "hi"'`:     `say "hi"`,
		`"it's // /* x"`: "it's // /* x",
		`"a\"b\\c\td"`:   "a\"b\\c\td",
		`"\101\477\q"`:   "A'7q",
		`" blåbær "`:     " blåbær ",
		`bare-word_1.$`:  "bare-word_1.$",
	} {
		entry, err := Parse("org.x.PlainLoginModule REQUIRED /* why */\n\tusername = \"ann\" password=" + written + " ; // done")
		if err != nil || entry.Module != "PlainLoginModule" || entry.Options["username"] != "ann" || entry.Options["password"] != want {
			t.Errorf("%s gave %+v, %v", written, entry, err)
		}
	}
}

func TestErrorsNameTheFaultAndNotTheText(t *testing.T) {
	for text, want := range map[string]string{
		`M required password="hunter2"`:             "semicolon",
		`M required password="hunter2;`:             "quote is not closed",
		`M required password=hunter2!;`:             "not in quotes",
		`M required password=“hunter2 x”;`:          "curly quote",
		"M\u00a0required password='hunter2';":       "no-break space",
		`M required password=hun;ter2;`:             "follows the semicolon",
		`M required password="hunter2"; N required`: "one login module",
		`M password="hunter2";`:                     `"required"`,
		`"M required password='hunter2';"`:          "no quotes around",
		`M required hunter2;`:                       "name=",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "ter2") {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

func FuzzQuotedPassword(f *testing.F) {
	f.Add(`a;b="c'\`)
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	f.Fuzz(func(t *testing.T, password string) {
		_, _ = Parse(password)
		entry, err := Parse(`M required password="` + quote.Replace(password) + `";`)
		if err != nil || entry.Options["password"] != password {
			t.Errorf("%q came back as %q, %v", password, entry.Options["password"], err)
		}
	})
}
