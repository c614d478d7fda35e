package config_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"http_loader/internal/config"
	"http_loader/internal/secret"
)

func TestAMaskedErrorKeepsItsCausesAndHidesTheirSecrets(t *testing.T) {
	secrets := secret.NewSet("")
	secrets.Add("token", "canary-token")
	if err := secrets.MaskError(nil); err != nil {
		t.Errorf("nil became %v", err)
	}
	cause := config.Errorf("url", "sending canary-token: %w", io.EOF)
	err := fmt.Errorf("input a: %w", secrets.MaskError(errors.Join(cause)))
	if want := "input a: key url: sending ***: EOF"; err.Error() != want || !errors.Is(err, io.EOF) {
		t.Errorf("got %q, want %q with its cause", err, want)
	}
	fault, ok := errors.AsType[*config.Error](err)
	if !ok || fault.Key != "url" || fault.Err.Error() != "sending ***: EOF" || !errors.Is(fault, io.EOF) {
		t.Errorf("the fault of the key is %v", fault)
	}
}
