// The address holds the whole view, so any view can be shared. The token is never part of it.

export const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const encoded = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value != null));

/** The address of this view with some values changed; null removes one. */
export const changed = (values) => `#${encoded({ ...here(), ...values })}`;
/** The address of another page, in the same language and theme. */
export const page = (values) => `#${encoded({ ...values, lang: here().lang, theme: here().theme })}`;
export const go = (address) => location.assign(address);
export const submits = (action) => ({
  onsubmit(event) {
    event.preventDefault();
    action(Object.fromEntries(new FormData(event.target)));
  },
});

export async function api(name, values = {}) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`api/${name}?${encoded(values)}`, { headers: token ? { Authorization: `Bearer ${token}` } : {} });
  const body = await response.json();
  if (!response.ok) throw Object.assign(new Error(body.error), { status: response.status });
  return body;
}
