#include <array>

#include "platform_files.h"
#include "win/win32.h"

#include <softpub.h>  // After windows.h.

namespace gpusetup::platform {

Signature check_signature(const std::filesystem::path& file) {
  WINTRUST_FILE_INFO subject{};
  subject.cbStruct = sizeof subject;
  subject.pcwszFilePath = file.c_str();
  WINTRUST_DATA request{};
  request.cbStruct = sizeof request;
  request.dwUIChoice = WTD_UI_NONE;
  // Revocation is checked, because some of NVIDIA's certificates have been stolen and revoked.
  request.fdwRevocationChecks = WTD_REVOKE_WHOLECHAIN;
  request.dwUnionChoice = WTD_CHOICE_FILE;
  request.pFile = &subject;
  request.dwStateAction = WTD_STATEACTION_VERIFY;
  GUID policy = WINTRUST_ACTION_GENERIC_VERIFY_V2;

  Signature signature;
  if (const LONG status = WinVerifyTrust(nullptr, &policy, &request); status != ERROR_SUCCESS) {
    signature.problem = describe_error(static_cast<DWORD>(status));
  } else {
    CRYPT_PROVIDER_SGNR* signer = WTHelperGetProvSignerFromChain(
        WTHelperProvDataFromStateData(request.hWVTStateData), 0, FALSE, 0);
    std::array<wchar_t, 256> name{};
    CertGetNameStringW(WTHelperGetProvCertFromChain(signer, 0)->pCert,
                       CERT_NAME_SIMPLE_DISPLAY_TYPE, 0, nullptr, name.data(),
                       static_cast<DWORD>(name.size()));
    signature.signer = narrow(name.data());
    // A machine's policy can be set to accept a root that nobody vouches for.
    if ((signer->pChainContext->TrustStatus.dwErrorStatus &
         (CERT_TRUST_IS_UNTRUSTED_ROOT | CERT_TRUST_IS_PARTIAL_CHAIN)) != 0) {
      signature.problem = "its certificate is from no authority that this machine trusts";
    }
  }
  request.dwStateAction = WTD_STATEACTION_CLOSE;
  WinVerifyTrust(nullptr, &policy, &request);
  return signature;
}

}  // namespace gpusetup::platform
