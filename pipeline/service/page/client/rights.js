// What a token may do, from the service's `/about`. The service enforces it; the page only offers no more.

export const isAdmin = ({ token }) => token.can.includes("admin");

export const may = (about, right) => isAdmin(about) || about.token.can.includes(right);

/** The traits that a form offers. A kiosk offers only those that its token needs, if it fixes any. */
export const offeredTraits = (about) => (isAdmin(about) || !about.require.length ? about.traits : about.require);
