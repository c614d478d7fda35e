package decode

import "testing"

func TestSpecialFindsTheFirstByteThatIsNotPlain(t *testing.T) {
	isPlain := func(c byte) bool { return c >= ' ' && c < 0x80 && c != '"' && c != '\\' }
	for pair := range 1 << 16 {
		text := []byte{'a', 'a', 'a', byte(pair), byte(pair >> 8), 'a', 'a', '"'}
		want := 0
		for isPlain(text[want]) {
			want++
		}
		if got := plain(text, 0); got != want {
			t.Fatalf("%q: %d, want %d", text, got, want)
		}
	}
}
