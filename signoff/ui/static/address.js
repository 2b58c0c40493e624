// Streamlit adds to the history at each change of the address, so Back would lead to addresses
// that nobody asked for. Here those replace their entry.
(() => {
  if (window.signoffAddress) return;
  window.signoffAddress = true;

  // Whether a page has only filled in what its address left open.
  function fillsIn(before, after) {
    const [was, now] = [before, after].map((address) => new URL(address, location.href));
    if (was.pathname !== now.pathname || was.search === now.search) return false;
    const open = was.searchParams.has("item") ? ["sandbox"] : ["sandbox", "item", "queue"];
    for (const { searchParams } of [was, now]) open.forEach((name) => searchParams.delete(name));
    return String(was.searchParams) === String(now.searchParams);
  }

  // A link to another page changes the query and the path in steps, which make one entry.
  let leaving = null;
  const follow = ({ target, ctrlKey, metaKey }) => {
    const link = target.closest?.("a[data-testid=stPageLink-NavLink]");
    const isToAnother = link && !ctrlKey && !metaKey && link.pathname !== location.pathname;
    if (isToAnother) leaving ??= { path: location.pathname, hasEntry: false };
  };
  document.addEventListener("click", follow, true);
  addEventListener("popstate", () => (leaving = null));

  const push = history.pushState;
  history.pushState = (state, title, address) => {
    const replaces = leaving ? leaving.hasEntry : fillsIn(location.href, address);
    (replaces ? history.replaceState : push).call(history, state, title, address);
    leaving = leaving?.path === location.pathname ? { ...leaving, hasEntry: true } : null;
  };

  // This script may arrive after the item's address. Then that takes over the entries before it.
  const address = location.href;
  if (!window.navigation?.currentEntry || !new URL(address).searchParams.has("item")) return;
  const earlier = navigation.entries().slice(0, navigation.currentEntry.index).reverse();
  const kept = earlier.findIndex((entry) => !(entry.sameDocument && fillsIn(entry.url, address)));
  const steps = kept < 0 ? earlier.length : kept;
  if (!steps) return;
  // This event comes before the one at which Streamlit reads the address.
  const takeOver = () => {
    if (navigation.currentEntry.key === earlier[steps - 1].key) history.replaceState({}, "", address);
  };
  navigation.addEventListener("currententrychange", takeOver, { once: true });
  history.go(-steps);
})();
