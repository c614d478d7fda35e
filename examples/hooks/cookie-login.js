// A login in two steps, which auth_cookie_url cannot make: the password is accepted only with a nonce
// that the server has just given out.

async function call(path, options) {
  const response = await fetch(path, options);
  if (!response.ok) throw new Error(`${path} answers ${response.status}`);
  return response;
}

async function getAuth(ctx) {
  const { nonce } = await (await call("/session/nonce")).json();
  const login = await call("/session", {
    method: "POST",
    body: JSON.stringify({ user: ctx.env.LOGIN_USER, password: ctx.env.LOGIN_PASSWORD, nonce }),
  });
  const cookies = login.headers.getSetCookie().map((line) => line.split(";")[0]);
  if (cookies.length === 0) throw new Error("the login sets no cookie");
  return { cookie: cookies.join("; ") };
}
