export const mount = () => ({ show() {}, hide() {} });
